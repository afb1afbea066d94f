#include "query/code/site_tree.h"

#include "query/stack/stacks.h"

struct growing_node {
	struct node_key {
		uint32_t parent_plus_one, label, event;
	} key;
	uint32_t size; /* of its subtree */
	struct pidx_weight self, total;
};

struct open_node {
	uint32_t depth, node;
};

/* Each thread has a tree of its own, and each stack is in one of them. */
struct grower {
	_Alignas(64) DICT(struct growing_node) nodes; /* parents first */
	VEC(struct open_node) open;		      /* those of the last stack */
	uint32_t event;
};

struct growing {
	struct stacks stacks;
	vec_bool wanted; /* by label */
	struct grower workers[PARALLEL_MAX];
};

static void growing_deinit(struct growing *growing)
{
	stacks_deinit(&growing->stacks);
	vec_deinit(&growing->wanted);
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		dict_deinit(&growing->workers[i].nodes);
		vec_deinit(&growing->workers[i].open);
	}
}

static struct pidx_error *add_stack(void *context, unsigned worker, uint32_t event,
				    struct pidx_weight weight, struct spelling spelling)
{
	struct growing *growing = context;
	struct grower *own = &growing->workers[worker];
	size_t kept = event == own->event ? spelling.kept : 0;
	struct growing_node *node;

	own->event = event;
	while (own->open.count && own->open.at[own->open.count - 1].depth >= kept)
		own->open.count--;
	for (size_t i = kept; i < spelling.count; i++) {
		struct node_key key = { 0, spelling.steps[i].label, event };

		if (!growing->wanted.at[key.label])
			continue;
		if (own->open.count)
			key.parent_plus_one = own->open.at[own->open.count - 1].node + 1;
		TRY(dict_get(&own->nodes, &key, &node));
		TRY(vec_push(&own->open,
			     (struct open_node){ (uint32_t)i, (uint32_t)(node - own->nodes.at) }));
	}
	if (!own->open.count)
		return NULL;
	struct open_node last = own->open.at[own->open.count - 1];

	weight_add(&own->nodes.at[last.node].total, weight);
	if (last.depth + 1 == spelling.count)
		weight_add(&own->nodes.at[last.node].self, weight);
	return NULL;
}

static void add_up_subtrees(struct grower *grower)
{
	for (size_t i = grower->nodes.count; i--;) {
		struct growing_node *node = &grower->nodes.at[i];

		node->size++;
		if (!node->key.parent_plus_one)
			continue;
		struct growing_node *parent = &grower->nodes.at[node->key.parent_plus_one - 1];

		parent->size += node->size;
		weight_add(&parent->total, node->total);
	}
}

/* A node's `end` moves past each child in turn, which gives that child its numbers. */
static struct pidx_error *number_nodes(const struct legend *legend, const struct grower *grower,
				       site_nodes *out)
{
	size_t base = out->count;
	uint32_t end_of_roots = (uint32_t)base;

	if (base + grower->nodes.count > UINT32_MAX)
		return error_no_memory();
	vec_each(node, &grower->nodes) {
		uint32_t *end = node->key.parent_plus_one
					? &out->at[base + node->key.parent_plus_one - 1].end
					: &end_of_roots;
		uint32_t first = *end;

		*end += node->size;
		TRY(vec_push(out, (struct site_node){ .site = legend_site(legend, node->key.label),
						      .event = node->key.event,
						      .first = first,
						      .end = first + 1,
						      .self = node->self,
						      .total = node->total }));
	}
	return NULL;
}

struct pidx_error *site_tree_make(struct legend *legend, const struct grouping *grouping,
				  const vec_bool *functions, site_nodes *out)
{
	SCOPED(growing_deinit) struct growing growing = { .stacks.labels.sited = functions->at };

	TRY(stacks_gather(&growing.stacks, legend, grouping, NULL));
	TRY(vec_resize(&growing.wanted, legend_count(legend)));
	for (uint32_t label = 0; label < growing.wanted.count; label++)
		growing.wanted.at[label] = functions->at[legend_site(legend, label).function];
	TRY(stacks_visit(&growing.stacks, true, add_stack, &growing));
	for (size_t i = 0; i < PARALLEL_MAX; i++) {
		add_up_subtrees(&growing.workers[i]);
		TRY(number_nodes(legend, &growing.workers[i], out));
	}
	return NULL;
}
