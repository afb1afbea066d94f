/* Taking a sample's fields from its record. */
#include "build/field_rows.h"

#include "base/parse.h"
#include "symbols/demangle.h"

#define UNKNOWN "[unknown]"

struct taken {
	uint32_t columns;
	uint64_t values[SAMPLED_COLUMNS];
};

void field_rows_deinit(struct field_rows *rows)
{
	vec_each(builder, &rows->builders) {
		vec_deinit(&builder->values.numbers);
		item_set_deinit(&builder->items);
	}
	vec_deinit(&rows->builders);
	vec_deinit(&rows->rows);
	vec_deinit(&rows->values);
	item_set_deinit(&rows->names);
	dict_deinit(&rows->readable);
	vec_deinit(&rows->in_use);
	payload_encoder_deinit(&rows->encoder);
	vec_deinit(&rows->encoded);
}

static void take_if(struct taken *taken, bool condition, enum sampled_column column, uint64_t value)
{
	taken->columns |= condition ? 1U << column : 0;
	taken->values[column] = value;
}

/* `name` lasts as long as the build. */
static struct pidx_error *take_name(struct field_rows *rows, struct taken *taken,
				    enum sampled_column column, const char *name)
{
	size_t known = rows->readable.count;
	struct readable_name *entry;

	TRY(dict_get(&rows->readable, &(uint64_t){ (uintptr_t)name }, &entry));
	if (rows->readable.count > known) {
		SCOPED_TEXT readable = { 0 };

		if (column == SAMPLED_VARIABLE && demangle(name, NULL, DEMANGLE_SHORT, &readable))
			name = text_string(&readable);
		TRY(text_check(&readable));
		TRY(item_set_add(&rows->names, bytes_of(name), &entry->name));
	}
	take_if(taken, true, column, entry->name);
	return NULL;
}

static bool counts_faults(const struct attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
						    attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

/* --call-graph dwarf asks for addresses too, and an event that has none writes 0. */
static struct pidx_error *take_access(struct field_rows *rows, const struct attr *attr,
				      const struct field_sample *from, struct taken *taken)
{
	const struct sample *sample = from->sample;
	struct variables *variables = &rows->plan->variables;
	bool has_address =
		attr->sample_type & PERF_SAMPLE_ADDR && (sample->address || counts_faults(attr));
	bool has_operation = sample->data_source & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE |
						    PERF_MEM_OP_PFETCH | PERF_MEM_OP_EXEC);
	struct data_place place;

	take_if(taken, attr->sample_type & PERF_SAMPLE_DATA_SRC && (has_address || has_operation),
		SAMPLED_DATA_SOURCE, sample->data_source);
	if (!has_address)
		return NULL;
	take_if(taken, true, SAMPLED_ADDRESS, sample->address);
	TRY(variables_find(variables, from->user, from->kernel, sample->address, &place));
	TRY(take_name(rows, taken, SAMPLED_DATA_BINARY,
		      variables->timeline->binaries.list.at[place.binary].name));
	/* `perf script` shows these two for page faults alone. */
	if (counts_faults(attr)) {
		TRY(take_name(rows, taken, SAMPLED_DATA_PATH,
			      variables->timeline->binaries.list.at[place.binary].path));
		take_if(taken, place.symbol, SAMPLED_VARIABLE_OFFSET, place.offset);
	}
	return take_name(rows, taken, SAMPLED_VARIABLE, place.symbol ? place.symbol : UNKNOWN);
}

static struct pidx_error *take_cgroup(struct field_rows *rows, uint64_t id, struct taken *taken)
{
	const struct sideband *sideband = &rows->plan->recording->sideband;
	const struct cgroup_entry *entry = dict_find(&sideband->cgroups, &id);

	return take_name(rows, taken, SAMPLED_CGROUP,
			 entry ? strings_at(&sideband->names, entry->path) : UNKNOWN);
}

static void take_numbers(uint64_t type, const struct sample *sample, struct taken *taken)
{
	bool in_parts = type & PERF_SAMPLE_WEIGHT_STRUCT;

	take_if(taken, in_parts || type & PERF_SAMPLE_WEIGHT, SAMPLED_WEIGHT,
		in_parts ? (uint32_t)sample->weight : sample->weight);
	take_if(taken, in_parts, SAMPLED_INSTRUCTION_LATENCY, (uint16_t)(sample->weight >> 32));
	take_if(taken, type & PERF_SAMPLE_PHYS_ADDR, SAMPLED_PHYSICAL_ADDRESS,
		sample->physical_address);
	take_if(taken, type & PERF_SAMPLE_DATA_PAGE_SIZE, SAMPLED_DATA_PAGE_SIZE,
		sample->data_page_size);
	take_if(taken, type & PERF_SAMPLE_CODE_PAGE_SIZE, SAMPLED_CODE_PAGE_SIZE,
		sample->code_page_size);
}

/* The text is made when a query asks for it, and needs the names of these. */
static __attribute__((noinline)) struct pidx_error *
note_code_addresses(struct field_plan *plan, const struct trace_layout *layout,
		    const struct field_sample *from)
{
	const struct timeline *timeline = plan->variables.timeline;
	bool swap = tracing_data_swaps(&plan->tracing);
	struct bytes bytes;

	vec_each(field, &layout->fields) {
		if (field->element_size < plan->tracing.long_size ||
		    !trace_field_bytes(field, from->sample->raw, swap, &bytes))
			continue;
		for (size_t i = 0; i < bytes.size / field->element_size; i++) {
			uint64_t address = trace_field_number(field, bytes, i, swap);
			const struct mapping *mapping =
				&timeline->mappings.at[timeline_mapping(from->kernel, address)];

			if (mapping->start)
				TRY(shared_set_number(
					&plan->code_addresses,
					(struct shared_key){ address, mapping->binary, 0 },
					&(uint32_t){ 0 }));
		}
	}
	return NULL;
}

/* Notes how long its arrays are. */
static inline bool fits_format(struct event_plan *event, struct bytes payload, bool swap)
{
	bool fits = payload.size >= event->least_size;
	struct bytes bytes;

	vec_each(varying, &event->varying) {
		unsigned most = atomic_load_explicit(&varying->most_elements, memory_order_relaxed);

		if (!trace_field_extent(varying->field, payload, swap, &bytes)) {
			fits = false;
			continue;
		}
		while (varying->field->is_array &&
		       bytes.size >= (most + 1ULL) * varying->field->element_size &&
		       !atomic_compare_exchange_weak(&varying->most_elements, &most,
						     (unsigned)bytes.size /
							     varying->field->element_size))
			continue;
	}
	return fits;
}

static inline struct pidx_error *keep_payload(struct field_rows *rows, struct event_plan *event,
					      const struct field_sample *from,
					      struct field_row *row)
{
	struct field_plan *plan = rows->plan;
	struct bytes payload = from->sample->raw;
	size_t words = (payload.size + sizeof(uint64_t) - 1) / sizeof(uint64_t);

	if (payload.size < 2 || payload_id(&plan->tracing, payload) != event->layout->format->id) {
		event->misfits++;
		return NULL;
	}
	if (!fits_format(event, payload, tracing_data_swaps(&plan->tracing)))
		event->misfits++;
	TRY(vec_reserve(&rows->values, 1 + words));
	uint64_t *kept = rows->values.at + rows->values.count;

	row->columns |= 1U << SAMPLED_PAYLOAD;
	rows->values.count += 1 + words;
	kept[0] = payload.size;
	kept[words] = 0;
	memcpy(kept + 1, payload.data, payload.size);
	return event->layout->prints_symbols ? note_code_addresses(plan, event->layout, from)
					     : NULL;
}

static __attribute__((noinline)) struct pidx_error *
keep_sampled(struct field_rows *rows, const struct field_sample *from, struct field_row *row)
{
	atomic_uint *met = &rows->plan->events.at[row->event].columns_met;
	const struct attr *attr = &from->event->attr;
	vec_u64 *values = &rows->values;
	struct taken taken;

	taken.columns = 0;
	TRY(take_access(rows, attr, from, &taken));
	take_numbers(attr->sample_type, from->sample, &taken);
	if (attr->sample_type & PERF_SAMPLE_CGROUP)
		TRY(take_cgroup(rows, from->sample->cgroup, &taken));
	if (taken.columns & ~atomic_load_explicit(met, memory_order_relaxed))
		*met |= taken.columns;
	TRY(vec_reserve(values, SAMPLED_COLUMNS));
	for (uint32_t left = taken.columns; left; left &= left - 1)
		values->at[values->count++] = taken.values[__builtin_ctz(left)];
	row->columns = taken.columns;
	return NULL;
}

struct pidx_error *field_rows_add(struct field_rows *rows, size_t number, uint32_t counted,
				  const struct field_sample *from)
{
	struct event_plan *event = &rows->plan->events.at[counted];

	if (rows->rows.count < number)
		TRY(vec_resize(&rows->rows, number));
	TRY(vec_push(&rows->rows, (struct field_row){ 0, counted, rows->values.count }));
	struct field_row *row = &rows->rows.at[number];

	if (from->event->attr.sample_type & FIELD_SAMPLE_TYPES)
		TRY(keep_sampled(rows, from, row));
	if (event->layout && from->event == &rows->plan->recording->events.list.at[counted])
		TRY(keep_payload(rows, event, from, row));
	rows->rows.count -= !row->columns;
	return NULL;
}
