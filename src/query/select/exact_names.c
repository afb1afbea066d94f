#include "query/select/exact_names.h"

static struct exact_namesakes namesakes_of(const struct exact_names *names,
					   const struct index_function *function)
{
	return (struct exact_namesakes){
		.key = { function->names[names->demangle],
			 names->index->tables.binaries[function->binary].name }
	};
}

struct pidx_error *exact_names_init(struct exact_names *names, struct pidx_index *index,
				    enum pidx_demangle demangle)
{
	names->index = index;
	names->demangle = demangle;
	TRY(index_load(index, INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES)));
	TRY(vec_resize(&names->is_also_inlined, index_count(index, ARRAY_FUNCTIONS)));
	for (uint32_t i = 0; i < names->is_also_inlined.count; i++) {
		const struct index_function *function = &index->tables.functions[i];
		struct exact_namesakes wanted = namesakes_of(names, function), *namesakes;

		TRY(dict_get(&names->namesakes, &wanted.key, &namesakes));
		namesakes->count += function->same_as == i;
		names->is_also_inlined.at[function->same_as] |=
			function->inlined && !index->tables.functions[function->same_as].inlined;
	}
	return NULL;
}

void exact_names_deinit(struct exact_names *names)
{
	dict_deinit(&names->namesakes);
	vec_deinit(&names->is_also_inlined);
}

const char *exact_name(const struct exact_names *names, uint32_t function, bool of_one_kind,
		       struct text *out)
{
	const struct index_function *own = &names->index->tables.functions[function],
				    *counted = &names->index->tables.functions[own->same_as];
	struct exact_namesakes wanted = namesakes_of(names, counted);
	const struct exact_namesakes *namesakes = dict_find(&names->namesakes, &wanted.key);

	text_set(out, "%s  (", index_string(names->index, wanted.key.name));
	if (namesakes->count > 1)
		function_place(names->index, counted, out);
	else
		text_puts(out, index_string(names->index, wanted.key.binary));
	if (of_one_kind && names->is_also_inlined.at[own->same_as])
		text_puts(out, own->inlined ? ONLY_INLINED : NOT_INLINED);
	else
		text_putc(out, ')');
	return text_string(out);
}
