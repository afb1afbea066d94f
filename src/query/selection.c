#include "query/selection.h"

#include "query/events.h"

/* A thread pays for its start with about this many rows. */
enum {
	ROWS_PER_JOB = 20000
};

struct scan {
	const struct selection *selection;
	selection_visitor *visit;
	void *context;
	vec_u32 blocks;
};

void selection_deinit(struct selection *selection)
{
	vec_deinit(&selection->events);
	vec_deinit(&selection->threads);
	vec_deinit(&selection->times);
	vec_deinit(&selection->ip_blocks);
}

static struct pidx_error *select_threads(struct selection *selection)
{
	const struct plan *plan = selection->plan;
	const char *comms = plan->query.filters[PIDX_FILTER_COMM];
	struct pidx_index *index = selection->index;

	TRY(index_load(index, INDEX_NEEDS(THREADS)));
	TRY(vec_resize(&selection->threads, index_count(index, ARRAY_THREADS)));
	for (size_t i = 1; i < selection->threads.count; i++) {
		const struct index_thread *thread = &index->tables.threads[i];

		selection->threads.at[i] =
			(!plan->pids.count || spans_hold(&plan->pids, (uint32_t)thread->pid)) &&
			(!plan->tids.count || spans_hold(&plan->tids, (uint32_t)thread->tid)) &&
			(!comms || list_holds(comms, bytes_of(index_string(index, thread->comm))));
	}
	return NULL;
}

static bool is_dso(const struct pidx_index *index, uint32_t number, struct bytes dso)
{
	const struct index_binary *binary = &index->tables.binaries[number];

	return bytes_equal(dso, index_string(index, binary->name)) ||
	       bytes_equal(dso, index_string(index, binary->path));
}

/* Marks the blocks in which the frames of a binary within some offsets, and addresses, are sampled.
 */
static void mark_ip_blocks(struct selection *selection, uint32_t binary, struct span offsets,
			   struct span addresses)
{
	const struct pidx_index *index = selection->index;
	const struct index_frame *frames = index->tables.frames;
	size_t count = index_count(index, ARRAY_FRAMES),
	       listed = index_count(index, ARRAY_IP_BLOCKS);
	size_t i = COUNT_BEFORE(frames, count, frame,
				frame->binary < binary ||
					(frame->binary == binary && frame->offset < offsets.first));

	for (; i < count && frames[i].binary == binary && frames[i].offset <= offsets.last; i++) {
		size_t end = i + 1 < count && frames[i + 1].first_ip_block < listed
				     ? frames[i + 1].first_ip_block
				     : listed;

		if (frames[i].address < addresses.first || frames[i].address > addresses.last)
			continue;
		for (size_t at = frames[i].first_ip_block; at < end; at++)
			selection->ip_blocks.at[index->tables.ip_blocks[at]] = true;
	}
}

static void mark_ip_range(struct selection *selection, const struct ip_range *range)
{
	const struct pidx_index *index = selection->index;
	const struct span all = { 0, UINT64_MAX }, wanted = range->addresses;

	for (uint32_t binary = 0; binary < index_count(index, ARRAY_BINARIES); binary++) {
		if (range->dso.size && is_dso(index, binary, range->dso))
			mark_ip_blocks(selection, binary, all, wanted);
		else if (!range->dso.size &&
			 index->tables.binaries[binary].flags & BINARY_HAS_NO_FILE)
			mark_ip_blocks(selection, binary, wanted, all);
	}
	for (size_t i = 1; !range->dso.size && i < index_count(index, ARRAY_MAPPINGS); i++) {
		const struct index_mapping *mapping = &index->tables.mappings[i];
		uint64_t first = wanted.first > mapping->start ? wanted.first : mapping->start;
		uint64_t last = wanted.last < mapping->end ? wanted.last : mapping->end - 1;
		uint64_t shift = mapping->offset - mapping->start;

		if (first <= last)
			mark_ip_blocks(selection, mapping->binary,
				       (struct span){ first + shift, last + shift }, all);
	}
}

struct pidx_error *selection_init(struct selection *selection, struct pidx_index *index,
				  const struct plan *plan)
{
	const char *const *filters = plan->query.filters;

	selection->index = index;
	selection->plan = plan;
	TRY(vec_resize(&selection->events, index_count(index, ARRAY_EVENTS)));
	events_select(index, filters[PIDX_FILTER_EVENT], selection->events.at);
	for (enum pidx_filter filter = 0; filter < PIDX_FILTERS; filter++)
		selection->filters_samples |= filter != PIDX_FILTER_EVENT && filters[filter];
	if (filters[PIDX_FILTER_PID] || filters[PIDX_FILTER_TID] || filters[PIDX_FILTER_COMM])
		TRY(select_threads(selection));
	vec_each(window, &plan->windows)
		TRY(vec_push(&selection->times,
			     time_window_span(window, (struct span){ index->summary.first_time,
								     index->summary.last_time })));
	if (!plan->ips.count)
		return NULL;
	TRY(index_load(index, INDEX_NEEDS(BINARIES) | INDEX_NEEDS(FRAMES) | INDEX_NEEDS(MAPPINGS) |
				      INDEX_NEEDS(IP_BLOCKS)));
	TRY(vec_resize(&selection->ip_blocks, index_count(index, ARRAY_BLOCKS) + 1));
	vec_each(range, &plan->ips)
		mark_ip_range(selection, range);
	return NULL;
}

static struct pidx_error *has_ip(const struct selection *selection, const struct block *block,
				 size_t row, bool *has)
{
	struct pidx_index *index = selection->index;
	struct index_node leaf;

	TRY(index_node(index, (uint32_t)block_at(block, COLUMN_STACK, row), &leaf));
	const struct index_frame *frame = &index->tables.frames[leaf.frame];

	*has = false;
	vec_each(range, &selection->plan->ips) {
		uint64_t address = range->dso.size ? frame->address
						   : row_address(index, block, row, leaf.frame);

		*has |= address >= range->addresses.first && address <= range->addresses.last &&
			(!range->dso.size || is_dso(index, frame->binary, range->dso));
	}
	return NULL;
}

static struct pidx_error *pick_rows(const struct selection *selection, struct picked *picked)
{
	const struct plan *plan = selection->plan;
	const struct block *block = &picked->block;
	size_t count = 0;

	for (size_t row = 0; row < block->rows; row++) {
		bool wanted = selection->events.at[block_at(block, COLUMN_EVENT, row)];

		if (selection->filters_samples)
			wanted = wanted &&
				 (!selection->threads.count ||
				  selection->threads.at[block_at(block, COLUMN_THREAD, row)]) &&
				 (!selection->times.count ||
				  spans_hold(&selection->times,
					     block_at(block, COLUMN_TIME, row))) &&
				 (!plan->cpus.count ||
				  spans_hold(&plan->cpus, block_at(block, COLUMN_CPU, row) - 1));
		if (wanted && plan->ips.count)
			TRY(has_ip(selection, block, row, &wanted));
		picked->rows[count] = (uint16_t)row;
		count += wanted;
	}
	picked->count = count;
	return NULL;
}

static struct pidx_error *scan_block(void *context, unsigned worker, size_t item)
{
	const struct scan *scan = context;
	struct picked picked;

	picked.number = scan->blocks.at[item];
	TRY(index_block(scan->selection->index, picked.number, &picked.block));
	TRY(pick_rows(scan->selection, &picked));
	return scan->visit(scan->context, worker, &picked);
}

static int compare_pids(const void *a, const void *b)
{
	return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static bool meets_times(const spans *times, const struct index_block *block)
{
	vec_each(span, times)
		if (span->first <= block->last_time && span->last >= block->first_time)
			return true;
	return !times->count;
}

static struct pidx_error *choose_blocks(const struct selection *selection, bool each_sample,
					vec_u32 *out, size_t *rows)
{
	const struct pidx_index *index = selection->index;
	SCOPED_VEC(int32_t) pids = { 0 };

	for (size_t i = 0; i < selection->threads.count; i++)
		if (selection->threads.at[i])
			TRY(vec_push(&pids, index->tables.threads[i].pid));
	vec_sort(&pids, compare_pids);
	for (uint32_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++) {
		const struct index_block *block = &index->tables.blocks[i];
		size_t below = COUNT_BEFORE(pids.at, pids.count, pid, *pid < block->first_pid);

		if (block->flags & (each_sample ? BLOCK_TOTALS : BLOCK_SUMMED) ||
		    !meets_times(&selection->times, block) ||
		    (selection->threads.count &&
		     (below == pids.count || pids.at[below] > block->last_pid)) ||
		    (selection->ip_blocks.count && !selection->ip_blocks.at[i]))
			continue;
		TRY(vec_push(out, i));
		*rows += block->rows;
	}
	return NULL;
}

static void scan_deinit(struct scan *scan)
{
	vec_deinit(&scan->blocks);
}

struct pidx_error *selection_scan(const struct selection *selection, bool each_sample,
				  selection_visitor *visit, void *context)
{
	const struct plan *plan = selection->plan;
	SCOPED(scan_deinit)
	struct scan scan = { .selection = selection, .visit = visit, .context = context };
	size_t rows = 0;

	TRY(index_load(selection->index, INDEX_NEEDS(BLOCKS)));
	TRY(choose_blocks(selection,
			  each_sample || plan->windows.count || plan->cpus.count || plan->ips.count,
			  &scan.blocks, &rows));
	return parallel_for(rows < ROWS_PER_JOB ? 1 : plan->query.jobs, scan.blocks.count,
			    scan_block, &scan);
}
