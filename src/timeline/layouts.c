#include "timeline/layouts.h"

enum {
	FAMILIES_AT_ONCE = 256
};

struct pidx_error *layouts_init(struct layouts *layouts, const vec_mappings *mappings)
{
	layouts->mappings = mappings;
	TRY(vec_resize(&layouts->families, 1));
	return vec_resize(&layouts->list, 1);
}

void layouts_deinit(struct layouts *layouts)
{
	vec_deinit(&layouts->list);
	vec_deinit(&layouts->families);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&layouts->workers[i].arena);
}

static struct pidx_error *add(struct layouts *layouts, uint32_t *number, struct layout layout)
{
	layout.before = *number;
	layout.family = layouts->list.at[*number].family;
	if (layouts->list.count == INT32_MAX)
		return error_new("it has too many changes of mappings");
	if (*number == LAYOUT_EMPTY) {
		layout.family = (uint32_t)layouts->families.count;
		TRY(vec_push(&layouts->families, (struct layout_family){ 0 }));
	}
	*number = (uint32_t)layouts->list.count;
	return vec_push(&layouts->list, layout);
}

struct pidx_error *layouts_map(struct layouts *layouts, uint32_t *layout, uint32_t mapping)
{
	TRY(add(layouts, layout, (struct layout){ .mapping = mapping }));
	struct layout_family *family = &layouts->families.at[layouts->list.at[*layout].family];

	*(family->first ? &layouts->list.at[family->last].next : &family->first) = *layout;
	family->last = *layout;
	return NULL;
}

static struct pidx_error *make_family(struct layouts *layouts, struct layout_family *family,
				      struct arena *arena)
{
	for (uint32_t next = family->first; next; next = layouts->list.at[next].next) {
		struct layout *layout = &layouts->list.at[next];
		const struct mapping *mapping = &layouts->mappings->at[layout->mapping];

		layout->mappings = layouts->list.at[layout->before].mappings;
		layout->code = layouts->list.at[layout->before].code;
		TRY(ranges_put(arena, &layout->mappings, mapping->start, mapping->end,
			       layout->mapping));
	}
	family->first = 0;
	return NULL;
}

struct pidx_error *layouts_make(struct layouts *layouts, uint32_t layout,
				const struct range **mappings)
{
	TRY(make_family(layouts, &layouts->families.at[layouts->list.at[layout].family],
			&layouts->workers[0].arena));
	*mappings = layouts->list.at[layout].mappings;
	return NULL;
}

struct pidx_error *layouts_put(struct layouts *layouts, uint32_t *layout, bool is_code,
			       uint64_t start, uint64_t end, uint32_t value)
{
	struct layout changed = { 0 };

	TRY(layouts_make(layouts, *layout, &changed.mappings));
	changed.code = layouts->list.at[*layout].code;
	TRY(ranges_put(&layouts->workers[0].arena, is_code ? &changed.code : &changed.mappings,
		       start, end, value));
	return add(layouts, layout, changed);
}

static struct pidx_error *make_families(void *context, unsigned worker, size_t batch)
{
	struct layouts *layouts = context;

	for (size_t i = batch * FAMILIES_AT_ONCE;
	     i < layouts->families.count && i < (batch + 1) * FAMILIES_AT_ONCE; i++)
		TRY(make_family(layouts, &layouts->families.at[i],
				&layouts->workers[worker].arena));
	return NULL;
}

struct pidx_error *layouts_make_all(struct layouts *layouts, struct jobs jobs)
{
	return parallel_for(jobs, layouts->families.count / FAMILIES_AT_ONCE + 1, make_families,
			    layouts);
}
