/* The demangled names of the functions, made in parallel. */

#include "build/readable_names.h"

#include "base/string_batch.h"
#include "symbols/demangle.h"

#include <pidx/query.h>

enum {
	BATCH = 256
};

struct demangler {
	struct strings *strings;
	struct function_table *made;
	VEC(struct batched_string) readable; /* for each function, the short and the full name */
	const struct frame_table *table;
	struct arena arenas[PARALLEL_MAX];
};

static void demangler_deinit(struct demangler *demangler)
{
	vec_deinit(&demangler->readable);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&demangler->arenas[i]);
}

static struct pidx_error *prepare_for(const struct inputs *inputs, struct frame_table *table,
				      uint32_t binary, const char *symbol)
{
	const struct located *files = &inputs->objects->list.at[binary].object.files;
	const struct elf_file *file = files->symbols ? files->symbols : files->runtime;
	struct ada_units *units = &table->binaries.at[binary].ada;

	return file && !units->has_read && symbol && may_be_ada(symbol)
		       ? ada_units_read(file, units)
		       : NULL;
}

struct pidx_error *functions_prepare_demangling(const struct inputs *inputs,
						struct frame_table *table)
{
	for (uint32_t binary = 0; binary < table->binaries.count; binary++)
		vec_each(group, &table->binaries.at[binary].groups)
			TRY(prepare_for(inputs, table, binary, group->symbol));
	return NULL;
}

static struct pidx_error *demangle_batch(void *context, unsigned worker, size_t batch)
{
	struct demangler *demangler = context;
	SCOPED_TEXT brief = { 0 }, full = { 0 };

	for (size_t i = batch * BATCH;
	     i < (batch + 1) * BATCH && i < demangler->made->functions.count; i++) {
		const char *symbol =
			strings_at(demangler->strings,
				   demangler->made->functions.at[i].names[PIDX_DEMANGLE_NONE]);
		const struct ada_units *ada =
			&demangler->table->binaries.at[demangler->made->functions.at[i].binary].ada;
		struct batched_string *readable = &demangler->readable.at[2 * i];

		if (!demangle(symbol, ada, DEMANGLE_SHORT, &brief))
			continue;
		struct text *longer = demangle(symbol, ada, DEMANGLE_FULL, &full) ? &full : &brief;
		readable[0].text = arena_copy(&demangler->arenas[worker], brief.bytes, brief.size);
		readable[1].text =
			arena_copy(&demangler->arenas[worker], longer->bytes, longer->size);
		if (!readable[0].text || !readable[1].text || brief.failed || full.failed)
			return error_no_memory();
	}
	return NULL;
}

static struct pidx_error *store_readable_names(struct demangler *demangler)
{
	TRY(strings_add_batch(demangler->strings, demangler->readable.at, demangler->readable.count,
			      UINT32_MAX));
	for (uint32_t i = 0; i < demangler->made->functions.count; i++) {
		const struct batched_string *readable = &demangler->readable.at[2 * (size_t)i];
		struct index_function *function = &demangler->made->functions.at[i];

		if (!readable[0].text)
			continue;
		function->bare_name = readable[0].offset;
		function->names[PIDX_DEMANGLE_FULL] = readable[1].offset;
	}
	return NULL;
}

struct pidx_error *functions_demangle(const struct inputs *inputs, struct frame_table *table,
				      struct strings *strings, struct function_table *made)
{
	SCOPED(demangler_deinit)
	struct demangler demangler = { .table = table, .strings = strings, .made = made };

	vec_each(function, &made->functions)
		TRY(prepare_for(inputs, table, function->binary,
				strings_at(strings, function->names[PIDX_DEMANGLE_NONE])));
	TRY(vec_resize(&demangler.readable, 2 * made->functions.count));
	TRY(parallel_for(inputs->jobs, (made->functions.count + BATCH - 1) / BATCH, demangle_batch,
			 &demangler));
	return store_readable_names(&demangler);
}
