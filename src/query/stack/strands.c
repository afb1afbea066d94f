#include "query/stack/strands.h"

void strand_list_deinit(struct strand_list *list)
{
	vec_deinit(&list->last);
	vec_deinit(&list->open);
	vec_deinit(&list->walkers);
}

void strands_deinit(struct strands *strands)
{
	for (struct strander *own = strands->workers; own < strands->workers + PARALLEL_MAX;
	     own++) {
		arena_deinit(&own->arena);
		strand_list_deinit(&own->list);
	}
}

/* Closes the strands that the first `shared` labels of the last stack do not reach. */
static inline void close_strands(struct strand_list *own, size_t shared, bool root_first)
{
	while (own->open.count && own->open.at[own->open.count - 1]->shared >= shared) {
		const struct strand *closed = own->open.at[--own->open.count];

		if (root_first && own->open.count)
			weight_add(&own->open.at[own->open.count - 1]->total, closed->total);
	}
}

/* Makes the stack the last one, and sets how many labels it shares with the one before. */
static inline struct pidx_error *replace_last(vec_u32 *last, uint32_t head,
					      struct spelling spelling, size_t *shared)
{
	size_t heads = head != NO_HEAD, count = heads + spelling.count,
	       same = heads + spelling.kept;

	if (count > last->room)
		TRY(vec_reserve(last, count));
	if (heads && (!last->count || last->at[0] != head)) {
		last->at[0] = head;
		last->count = 0;
	}
	while (same < count && same < last->count &&
	       last->at[same] == spelling.steps[same - heads].label)
		same++;
	for (size_t i = same; i < count; i++)
		last->at[i] = spelling.steps[i - heads].label;
	*shared = last->count ? same : 0;
	last->count = count;
	return NULL;
}

static inline __attribute__((always_inline)) struct pidx_error *
add_stack(struct strands *strands, unsigned worker, struct strand_list *own, uint32_t group,
	  uint32_t head, struct spelling spelling, struct pidx_weight weight)
{
	struct walker *latest =
		own->walkers.count ? &own->walkers.at[own->walkers.count - 1] : NULL;
	bool same_group = latest && latest->group == group, root_first = strands->root_first;
	size_t before = own->last.count, shared;

	TRY(replace_last(&own->last, head, spelling, &shared));
	if (same_group && shared == before && shared == own->last.count) {
		weight_add(root_first ? &own->open.at[own->open.count - 1]->total : &latest->weight,
			   weight);
		return NULL;
	}
	shared = root_first && !same_group ? 0 : shared;
	close_strands(own, shared, root_first);
	uint32_t count = (uint32_t)(own->last.count - shared);
	struct strand *parent = shared ? own->open.at[own->open.count - 1] : NULL,
		      *strand = arena_alloc(&strands->workers[worker].arena, 1,
					    sizeof(*strand) + count * sizeof(uint32_t));

	if (!strand)
		return error_no_memory();
	strand->shared = (uint32_t)shared;
	strand->count = count;
	for (uint32_t i = 0; i < count; i++)
		strand->labels[i] = own->last.at[shared + i];
	TRY(vec_push(&own->open, strand));
	if (!root_first) {
		strand->parent = parent;
		strand->from_parent = parent ? strand->shared - parent->shared : 0;
		return vec_push(&own->walkers, (struct walker){ strand->labels + count, strand,
								weight, count, group });
	}
	strand->total = weight;
	if (!parent)
		return vec_push(&own->walkers, walker_of_fork(strand, group));
	strand->next_fork = parent->fork;
	parent->fork = strand;
	return NULL;
}

struct pidx_error *strands_add(struct strands *strands, unsigned worker, uint32_t group,
			       uint32_t head, struct spelling spelling, struct pidx_weight weight)
{
	return add_stack(strands, worker, &strands->workers[worker].list, group, head, spelling,
			 weight);
}

struct pidx_error *strands_add_to(struct strands *strands, unsigned worker,
				  struct strand_list *list, uint32_t group,
				  struct spelling spelling, struct pidx_weight weight)
{
	return add_stack(strands, worker, list, group, NO_HEAD, spelling, weight);
}

struct pidx_error *strands_adopt(struct strands *strands, unsigned worker, struct strand_list *list)
{
	close_strands(list, 0, strands->root_first);
	TRY(vec_append(&strands->workers[worker].list.walkers, list->walkers.at,
		       list->walkers.count));
	strand_list_deinit(list);
	return NULL;
}

void strands_close(struct strands *strands)
{
	for (struct strander *own = strands->workers; own < strands->workers + PARALLEL_MAX;
	     own++) {
		close_strands(&own->list, 0, strands->root_first);
		vec_each(walker, &own->list.walkers) {
			if (strands->root_first)
				walker->weight = walker->strand->total;
			if (!walker->left)
				walker_settle(walker, strands->root_first);
		}
	}
}
