#include "output/export/pprof_layout.h"

#include <pidx/about.h>

/* Each binary that moves gets a slot of this size, above those of a process and below the kernel's.
 */
#define SLOT_SIZE (1ULL << 40)
#define FIRST_SLOT (1ULL << 57)

/* How far past its last sampled address a function is taken to reach, if its size is not known. */
enum {
	USUAL_TAIL = 256
};

struct extent {
	uint64_t start, end;
	struct pprof_mapping *mapping;
};

typedef VEC(struct extent) extents;

void pprof_layout_deinit(struct pprof_layout *layout)
{
	dict_deinit(&layout->mappings);
	vec_deinit(&layout->mapping_of_frame);
}

static struct pidx_error *add_frame(struct pprof_layout *layout, const struct pidx_report *report,
				    uint32_t number)
{
	struct pidx_label label = pidx_report_label(report, number);
	struct pprof_mapping *mapping;
	size_t known = layout->mappings.count;

	if (!label.path)
		return vec_push(&layout->mapping_of_frame, 0);
	struct pprof_mapping_key key = { label.path, label.build_id,
					 label.address < SLOT_SIZE
						 ? label.address - label.file_offset
						 : 0 };

	TRY(dict_get(&layout->mappings, &key, &mapping));
	if (layout->mappings.count > known)
		mapping->label = number;
	return vec_push(&layout->mapping_of_frame, (uint32_t)(mapping - layout->mappings.at) + 1);
}

static size_t find_program(const struct pprof_layout *layout, const struct pidx_report *report)
{
	const struct pprof_mapping *best = NULL;

	vec_each(mapping, &layout->mappings) {
		struct pidx_label label = pidx_report_label(report, mapping->label);

		if (label.path[0] == '/' && !strstr(label.path, ".so") && !label.in_kernel &&
		    label.address < SLOT_SIZE && (!best || mapping->samples > best->samples))
			best = mapping;
	}
	return best ? (size_t)(best - layout->mappings.at) : 0;
}

static struct pidx_error *list_extents(const struct pprof_layout *layout,
				       const struct profile *profile,
				       const struct pidx_report *report, extents *out)
{
	SCOPED(vec_deinit) vec_u32 sizes = { 0 };

	TRY(vec_resize(&sizes, report->label_count + 1));
	TRY(pidx_report_function_sizes(report, sizes.at));
	for (size_t i = 0; i < profile->frames.count; i++) {
		struct pidx_label label = pidx_report_label(report, profile->frames.at[i].label);
		uint32_t mapping = layout->mapping_of_frame.at[i], size = sizes.at[label.function];

		if (!mapping || label.inlined || label.address >= SLOT_SIZE)
			continue;
		struct extent extent = { label.address - label.is_return, label.address + 1,
					 &layout->mappings.at[mapping - 1] };

		if (label.name) {
			extent.start = label.address - label.within;
			extent.end = size ? extent.start + size : label.address + USUAL_TAIL;
		}
		TRY(vec_push(out, extent));
	}
	return NULL;
}

static int compare_extents(const void *first, const void *second)
{
	const struct extent *a = first, *b = second;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->mapping, b->mapping);
}

/* The program stays, and otherwise the binary with more samples. */
static void choose_movers(const struct pprof_layout *layout, extents *all)
{
	const struct pprof_mapping *program = &layout->mappings.at[layout->program];
	struct extent held = { 0 };

	vec_sort(all, compare_extents);
	vec_each(next, all) {
		if (next->mapping->moves)
			continue;
		if (held.mapping && held.mapping != next->mapping && next->start < held.end) {
			bool yields = held.mapping == program ||
				      (next->mapping != program &&
				       held.mapping->samples >= next->mapping->samples);

			(yields ? next : &held)->mapping->moves = true;
			held = yields ? held : *next;
		} else if (next->end > held.end) {
			held = *next;
		}
	}
}

/* Where the recorded mapping that holds this part of a file begins in the file. */
static uint64_t mapped_from(const struct pidx_report *report, const vec_keyed *by_path,
			    uintptr_t path, uint64_t offset)
{
	uint64_t from = 0;

	for (size_t i = COUNT_BEFORE(by_path->at, by_path->count, item, item->key < path);
	     i < by_path->count && by_path->at[i].key == path; i++) {
		struct pidx_mapping mapping = pidx_report_mapping(report, by_path->at[i].value);

		if (mapping.offset > from && offset - mapping.offset < mapping.length)
			from = mapping.offset;
	}
	return from;
}

/* A mapping of all addresses tells pprof that they need no bias. */
static struct pidx_error *place_mappings(struct pprof_layout *layout,
					 const struct pidx_report *report)
{
	SCOPED(vec_deinit) vec_keyed by_path = { 0 }, spare = { 0 };

	for (size_t i = 0; i < pidx_report_mapping_count(report); i++)
		TRY(vec_push(&by_path,
			     (struct keyed){ (uintptr_t)pidx_report_mapping(report, i).path, i }));
	TRY(sort_keyed(&by_path, &spare));
	vec_each(mapping, &layout->mappings) {
		struct pidx_label label = pidx_report_label(report, mapping->label);

		mapping->limit = UINT64_MAX;
		if (!mapping->moves)
			continue;
		mapping->bias = FIRST_SLOT + (uint64_t)(mapping - layout->mappings.at) * SLOT_SIZE;
		mapping->offset = mapped_from(report, &by_path, (uintptr_t)mapping->key.path,
					      label.file_offset);
		mapping->start = mapping->bias + mapping->offset + mapping->key.skew;
		mapping->limit = mapping->bias + SLOT_SIZE;
	}
	return NULL;
}

struct pidx_error *pprof_layout_init(struct pprof_layout *layout, const struct profile *profile,
				     const struct pidx_report *report)
{
	SCOPED(vec_deinit) extents functions = { 0 };

	vec_each(frame, &profile->frames)
		TRY(add_frame(layout, report, frame->label));
	if (!layout->mappings.count)
		return NULL;
	vec_each(sample, &profile->samples) {
		uint32_t mapping = sample->node
					   ? layout->mapping_of_frame
						     .at[profile->nodes.at[sample->node - 1].frame]
					   : 0;

		if (mapping)
			layout->mappings.at[mapping - 1].samples++;
	}
	layout->program = find_program(layout, report);
	TRY(list_extents(layout, profile, report, &functions));
	choose_movers(layout, &functions);
	return place_mappings(layout, report);
}
