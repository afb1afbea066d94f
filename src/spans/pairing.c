#include "spans/pairing.h"

/* Beyond that many pending returns in a thread, the kernel lets a function return unseen. */
enum {
	DEEPEST_URETPROBE = 64
};

/* One thread's marks, as they are taken in time order. */
struct walk {
	_Alignas(64) const struct breaks *breaks;
	const struct pairing_rules *rules;
	int32_t pid, tid;
	size_t next_break;
	VEC(struct mark *) open; /* the innermost last; NULL for one that can have no pair */
	VEC(struct mark_run *) active;
	struct pairing_counts counts;
};

struct pairing {
	struct marks *marks;
	VEC(size_t) first_runs; /* of each thread, and then their end */
	struct walk workers[PARALLEL_MAX];
};

static void pairing_deinit(struct pairing *pairing)
{
	vec_deinit(&pairing->first_runs);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		vec_deinit(&pairing->workers[i].open);
		vec_deinit(&pairing->workers[i].active);
	}
}

static bool is_user_probe(const struct walk *walk, const struct mark *mark)
{
	return walk->rules->are_probes && mark->in_user_space;
}

/* A fork hands the tid to another thread. An exec ends all functions of the old program. */
static void pass_breaks(struct walk *walk, const struct mark *mark)
{
	for (; walk->next_break < walk->breaks->of_threads.count; walk->next_break++) {
		const struct index_break *one = &walk->breaks->of_threads.at[walk->next_break];

		if (one->owner != walk->tid || one->time > mark->time)
			break;
		if (one->kind == BREAK_FORK || is_user_probe(walk, mark))
			walk->open.count = 0;
	}
}

static inline struct pidx_error *take_entry(struct walk *walk, struct mark *entry)
{
	walk->counts.entries++;
	/* The next exit is of this entry if some before it were left by longjmp, and else not. */
	if (is_user_probe(walk, entry) && walk->open.count == DEEPEST_URETPROBE) {
		vec_each(open, &walk->open)
			*open = NULL;
		return NULL;
	}
	walk->open.count = walk->rules->nests ? walk->open.count : 0;
	return vec_push(&walk->open, entry);
}

static inline void take_exit(struct walk *walk, const struct mark *exit)
{
	const struct pairing_rules *rules = walk->rules;
	struct mark *entry = walk->open.count ? walk->open.at[--walk->open.count] : NULL;

	if (!entry || (entry->call != exit->call &&
		       !(rules->may_change_call &&
			 rules->may_change_call(rules->context, walk->pid, entry)))) {
		walk->counts.exits++;
		return;
	}
	walk->counts.entries--;
	if (breaks_meet_gap(walk->breaks, entry->time, exit->time)) {
		walk->counts.in_gaps++;
		return;
	}
	entry->kind = MARK_PAIR;
	entry->time = exit->time - entry->time;
	entry->result = exit->result;
	entry->has_result = exit->has_result;
}

/* Marks of one time go by the file. One thread of the build wrote all blocks of an order. */
static bool comes_first(const struct marks *marks, const struct mark_run *a,
			const struct mark_run *b)
{
	if (a->next->time != b->next->time)
		return a->next->time < b->next->time;
	uint64_t first = column_at(&marks->blocks.at[a->block].order, a->next->row),
		 second = column_at(&marks->blocks.at[b->block].order, b->next->row);

	return first != second ? first < second : a->block < b->block;
}

/* Takes the run's next mark, and those after it that come before `limit`. */
static struct pidx_error *take_marks(struct walk *walk, struct mark_run *run, uint64_t limit)
{
	struct mark *mark = run->next;

	do {
		pass_breaks(walk, mark);
		if (mark->kind == MARK_ENTRY)
			TRY(take_entry(walk, mark));
		else
			take_exit(walk, mark);
		/* Tasks that have given up their tid cannot be told apart. */
		walk->open.count = walk->tid < 0 ? 0 : walk->open.count;
	} while (++mark < run->end && mark->time < limit);
	run->next = mark;
	return NULL;
}

/* Runs overlap only where a thread has moved between CPUs, so few are active at a time. */
static struct pidx_error *merge_runs(struct walk *walk, const struct marks *marks,
				     struct mark_run *waiting, const struct mark_run *end)
{
	while (waiting < end || walk->active.count) {
		struct mark_run **first = walk->active.at;
		uint64_t limit = waiting < end ? waiting->next->time : UINT64_MAX;

		vec_each(run, &walk->active)
			first = comes_first(marks, *run, *first) ? run : first;
		if (waiting < end && (!walk->active.count || limit <= (*first)->next->time)) {
			TRY(vec_push(&walk->active, waiting++));
			continue;
		}
		vec_each(run, &walk->active)
			if (run != first && (*run)->next->time < limit)
				limit = (*run)->next->time;
		TRY(take_marks(walk, *first, limit));
		if ((*first)->next == (*first)->end)
			*first = walk->active.at[--walk->active.count];
	}
	return NULL;
}

static struct pidx_error *pair_thread(void *context, unsigned worker, size_t thread)
{
	struct pairing *pairing = context;
	struct mark_run *runs = pairing->marks->runs.at,
			*first = runs + pairing->first_runs.at[thread];
	struct walk *walk = &pairing->workers[worker];

	walk->pid = first->pid;
	walk->tid = first->tid;
	walk->next_break = breaks_of_thread(walk->breaks, first->tid);
	walk->open.count = 0;
	return merge_runs(walk, pairing->marks, first, runs + pairing->first_runs.at[thread + 1]);
}

struct pidx_error *pairing_run(struct marks *marks, const struct breaks *breaks,
			       const struct pairing_rules *rules, struct jobs jobs,
			       struct pairing_counts *out)
{
	SCOPED(pairing_deinit) struct pairing pairing = { .marks = marks };

	for (size_t i = 0; i < marks->runs.count; i++)
		if (!i || !runs_share_thread(&marks->runs.at[i - 1], &marks->runs.at[i]))
			TRY(vec_push(&pairing.first_runs, i));
	TRY(vec_push(&pairing.first_runs, marks->runs.count));
	for (size_t i = 0; i < jobs.count; i++)
		pairing.workers[i] = (struct walk){ .breaks = breaks, .rules = rules };
	TRY(parallel_for(jobs, pairing.first_runs.count - 1, pair_thread, &pairing));
	*out = (struct pairing_counts){ 0 };
	for (size_t i = 0; i < jobs.count; i++) {
		out->entries += pairing.workers[i].counts.entries;
		out->exits += pairing.workers[i].counts.exits;
		out->in_gaps += pairing.workers[i].counts.in_gaps;
	}
	return NULL;
}
