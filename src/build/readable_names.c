/* The demangled names of the functions, made in parallel. */

#include "build/readable_names.h"

#include "symbols/demangle.h"

#include <pidx/query.h>

enum {
	BATCH = 256
};

struct readable {
	const char *brief, *full;
};

struct demangler {
	const struct inputs *inputs;
	struct strings *strings;
	struct function_table *made;
	VEC(struct readable) readable;
	VEC(struct ada_units) ada; /* by binary */
	struct arena arenas[PARALLEL_MAX];
};

static void demangler_deinit(struct demangler *demangler)
{
	vec_deinit(&demangler->readable);
	vec_each(units, &demangler->ada)
		ada_units_deinit(units);
	vec_deinit(&demangler->ada);
	for (size_t i = 0; i < PARALLEL_MAX; i++)
		arena_deinit(&demangler->arenas[i]);
}

static struct pidx_error *find_ada_units(struct demangler *demangler)
{
	TRY(vec_resize(&demangler->ada, demangler->inputs->timeline.binaries.list.count));
	vec_each(function, &demangler->made->functions) {
		const struct located *files =
			&demangler->inputs->objects->list.at[function->binary].object.files;
		const struct elf_file *file = files->symbols ? files->symbols : files->runtime;
		struct ada_units *units = &demangler->ada.at[function->binary];

		if (file && !units->has_read &&
		    may_be_ada(strings_at(demangler->strings, function->names[PIDX_DEMANGLE_NONE])))
			TRY(ada_units_read(file, units));
	}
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
			&demangler->ada.at[demangler->made->functions.at[i].binary];
		struct readable *readable = &demangler->readable.at[i];

		if (!demangle(symbol, ada, DEMANGLE_SHORT, &brief))
			continue;
		struct text *longer = demangle(symbol, ada, DEMANGLE_FULL, &full) ? &full : &brief;
		readable->brief = arena_copy(&demangler->arenas[worker], brief.bytes, brief.size);
		readable->full =
			arena_copy(&demangler->arenas[worker], longer->bytes, longer->size);
		if (!readable->brief || !readable->full || brief.failed || full.failed)
			return error_no_memory();
	}
	return NULL;
}

static struct pidx_error *store_readable_names(struct demangler *demangler)
{
	for (uint32_t i = 0; i < demangler->made->functions.count; i++) {
		const struct readable *readable = &demangler->readable.at[i];
		struct index_function *function = &demangler->made->functions.at[i];

		if (!readable->brief)
			continue;
		TRY(strings_add(demangler->strings, readable->brief, &function->bare_name));
		TRY(strings_add(demangler->strings, readable->full,
				&function->names[PIDX_DEMANGLE_FULL]));
	}
	return NULL;
}

struct pidx_error *functions_demangle(const struct inputs *inputs, struct strings *strings,
				      struct function_table *made)
{
	SCOPED(demangler_deinit)
	struct demangler demangler = { .inputs = inputs, .strings = strings, .made = made };

	TRY(find_ada_units(&demangler));
	TRY(vec_resize(&demangler.readable, made->functions.count));
	TRY(parallel_for(inputs->jobs, (made->functions.count + BATCH - 1) / BATCH, demangle_batch,
			 &demangler));
	return store_readable_names(&demangler);
}
