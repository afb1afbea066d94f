#include "symbols/variables.h"

#include "base/parse.h"
#include "symbols/elf_symbols.h"

enum {
	MOST_PIECES = 16, /* mappings between a variable and the code of its file */
	LONGEST_KERNEL = 512 << 20
};

struct pidx_error *variables_init(struct variables *variables, const struct timeline *timeline,
				  struct objects *objects)
{
	*variables = (struct variables){ .timeline = timeline, .objects = objects };
	TRY(vec_resize(&variables->list, objects->list.count));
	vec_each(lazy, &variables->list)
		pthread_mutex_init(&lazy->lock, NULL);
	return NULL;
}

void variables_deinit(struct variables *variables)
{
	vec_each(lazy, &variables->list)
		symtab_deinit(&lazy->symtab);
	vec_deinit(&variables->list);
}

/* The linker's marks at the edges of sections. In a list of code alone, they would name all data.
 */
static bool is_mark(struct bytes name)
{
	static const char *const starts[] = { "__start_", "__stop_", "__end_", "__bss_",
					      "__init_",  "__brk_",  "$",      ".L" };
	static const char *const wholes[] = { "_sdata", "_edata", "_end", "_etext", "_einittext" };
	bool found = false;

	for (size_t i = 0; i < COUNT_OF(starts); i++)
		found |= bytes_start_with(name, starts[i]);
	for (size_t i = 0; i < COUNT_OF(wholes); i++)
		found |= bytes_equal(name, wholes[i]);
	return found;
}

/* The list is the one that has named the kernel's code. */
static struct pidx_error *read_kallsyms(struct finder *finder, const struct binary *kernel,
					const char *path, struct symtab *symtab)
{
	SCOPED(vec_deinit) raw_symbols raw = { 0 };
	const struct kallsyms_file *file;

	TRY(finder_kallsyms(finder, &(struct place){ .path = path }, &file));
	const struct kallsyms *list = &file->list;
	uint64_t listed = kallsyms_address(list, kernel->reference),
		 shift = listed && kernel->file_offset ? kernel->file_offset - listed : 0;

	vec_each(symbol, &list->symbols) {
		struct bytes name = kallsyms_name(list, symbol);
		struct raw_symbol one = { .start = symbol->address + shift, .limit = UINT64_MAX };

		if (is_mark(name))
			name.size = 0;
		if (symbol->in_module ||
		    (!name.size && raw.count && raw.at[raw.count - 1].start == one.start))
			continue;
		TRY(symtab_add_name(symtab, name, "", &one.name));
		TRY(vec_push(&raw, one));
	}
	/* Nothing says where the last one ends. */
	if (raw.count)
		raw.at[raw.count - 1].size = 1;
	return symtab_finish(symtab, &raw, SYMTAB_LAST_ALIAS, ONE_JOB);
}

static struct pidx_error *read_variables(struct variables *variables, uint32_t number,
					 struct lazy_variables *lazy)
{
	const struct binary *binary = &variables->timeline->binaries.list.at[number];
	struct object *object;

	TRY(objects_get(variables->objects, number, OBJECT_FOUND, &object));
	lazy->object = object;
	if (object->files.runtime || object->files.symbols)
		return elf_variables_read(object->files.runtime, object->files.symbols,
					  &lazy->symtab);
	SCOPED_TEXT path = { 0 };

	text_append(&path, object->log.source.bytes ? object->log.source.bytes : "",
		    object->log.source.size);
	return binary->kind == BINARY_KERNEL && path.size
		       ? read_kallsyms(variables->objects->finder, binary, text_string(&path),
				       &lazy->symtab)
		       : NULL;
}

static struct pidx_error *variables_of(struct variables *variables, uint32_t binary,
				       const struct lazy_variables **out)
{
	struct lazy_variables *lazy = &variables->list.at[binary];

	*out = lazy;
	if (lazy->is_read)
		return NULL;
	SCOPED_LOCK(&lazy->lock);
	if (!lazy->is_read)
		TRY(read_variables(variables, binary, lazy));
	lazy->is_read = true;
	return NULL;
}

static bool name_at(const struct lazy_variables *lazy, uint64_t address, struct data_place *out)
{
	const struct symbol *symbol = symtab_symbol_at(&lazy->symtab, address);

	if (symbol) {
		out->symbol = symtab_name(&lazy->symtab, symbol);
		out->offset = address - symbol->start;
	}
	return symbol;
}

static const struct mapping *mapping_of(const struct timeline *timeline, const struct range *range)
{
	return &timeline->mappings.at[range->value == TIMELINE_GONE ? 0 : range->value];
}

static bool is_of_file(const struct timeline *timeline, const struct range *range)
{
	return timeline->binaries.list.at[mapping_of(timeline, range)->binary].kind == BINARY_FILE;
}

static const struct range *next_below(const struct range *all, const struct range *range)
{
	return range->start ? ranges_up_to(all, range->start - 1) : NULL;
}

/*
 * The code of the file that an address may belong to; NULL if there is none. All segments are
 * loaded at fixed distances from it, also .bss, which is anonymous memory after the file's last
 * mapping.
 */
static const struct mapping *find_code(const struct timeline *timeline, const struct range *all,
				       uint64_t address)
{
	const struct range *file = ranges_up_to(all, address);

	for (size_t steps = 0; file && !is_of_file(timeline, file); steps++)
		file = steps < MOST_PIECES ? next_below(all, file) : NULL;
	for (int upward = 0; file && upward < 2; upward++) {
		const struct range *range = file;

		for (size_t steps = 0; range && steps < MOST_PIECES; steps++) {
			const struct mapping *mapping = mapping_of(timeline, range);

			if (mapping->binary != mapping_of(timeline, file)->binary)
				break;
			if (mapping->executable)
				return mapping;
			range = upward ? ranges_from(all, range->end) : next_below(all, range);
		}
	}
	return NULL;
}

/* False if the mapping holds none of the file's code. */
static bool address_in_file(const struct object *object, const struct mapping *code,
			    uint64_t address, uint64_t *out)
{
	const struct elf_file *file = object->files.runtime;
	GElf_Phdr segment;

	/* A debug file alone has one segment, which was placed by this mapping. */
	if (!file && object_address(object, code->offset, out)) {
		*out += address - code->start;
		return true;
	}
	for (size_t next = 0; file && elf_next_segment(file, &next, &segment);) {
		uint64_t offset = file->offset_in_zip + segment.p_offset;

		if (segment.p_flags & PF_X && offset < code->offset + (code->end - code->start) &&
		    code->offset < offset + segment.p_filesz) {
			*out = address - code->start + code->offset - offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

/* Other memory in such a place has replaced a library: no record tells when one is unloaded. */
static bool is_in_file(const struct object *object, uint64_t address)
{
	vec_each(segment, &object->segments)
		if (address - segment->address < segment->size)
			return true;
	return false;
}

/* The kernel's mapping ends with its text or its data, and .bss lies beyond. */
static struct pidx_error *find_in_kernel(struct variables *variables, const struct range *range,
					 uint64_t address, struct data_place *out)
{
	const struct timeline *timeline = variables->timeline;
	uint32_t binary = mapping_of(timeline, range)->binary;
	const struct lazy_variables *lazy;
	uint64_t own;

	if (address < range->end)
		out->binary = binary;
	if (timeline->binaries.list.at[binary].kind != BINARY_KERNEL ||
	    (address >= range->end && address - range->start >= LONGEST_KERNEL))
		return NULL;
	TRY(variables_of(variables, binary, &lazy));
	if (object_address(lazy->object, address, &own) && name_at(lazy, own, out))
		out->binary = binary;
	return NULL;
}

struct pidx_error *variables_find(struct variables *variables, const struct range *user,
				  const struct range *kernel, uint64_t address,
				  struct data_place *out)
{
	const struct timeline *timeline = variables->timeline;
	const struct range *in_kernel = ranges_up_to(kernel, address);
	const struct lazy_variables *lazy;
	uint64_t own;

	*out = (struct data_place){
		.binary = timeline->mappings.at[timeline_mapping(user, address)].binary
	};
	/* A recorder that may not see the kernel's addresses maps it from 0. */
	if (out->binary == BINARY_UNKNOWN && in_kernel && in_kernel->start)
		TRY(find_in_kernel(variables, in_kernel, address, out));
	const struct mapping *code = out->symbol ? NULL : find_code(timeline, user, address);

	if (!code)
		return NULL;
	TRY(variables_of(variables, code->binary, &lazy));
	if (address_in_file(lazy->object, code, address, &own) &&
	    (out->binary == code->binary || out->binary == BINARY_UNKNOWN ||
	     !is_in_file(lazy->object, own)))
		name_at(lazy, own, out);
	return NULL;
}
