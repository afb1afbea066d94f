/* Getting the debug information of a binary ready to be read. */
#include "base/hash.h"
#include "symbols/debug_image.h"
#include "symbols/folded.h"
#include "symbols/lines.h"
#include "symbols/v8.h"

static struct pidx_error *find_shared(struct finder *finder, const struct object *object,
				      struct search_log *log, struct line_source *source)
{
	const struct elf_file *file = object->files.dwarf;
	struct section link;

	if (!elf_find_section(file, ".gnu_debugaltlink", &link))
		return NULL;
	struct cursor c = cursor_over(elf_section_bytes(file, &link), false);
	const char *path = cursor_terminated(&c);
	struct build_id id = build_id_from(cursor_bytes(&c, c.left));

	if (path && id.size)
		TRY(locate_shared_dwarf(finder, file, object->recorded_path, path, id,
					&source->shared_file, log));
	if (!source->shared_file)
		return error_new("%s: no lines without its dwz file, %s", file->path,
				 path ? path : "");
	return NULL;
}

static uint64_t stamp_of(const struct elf_file *file)
{
	return file ? file->stamp : 0;
}

static struct pidx_error *find_dwarf(struct finder *finder, const struct object *object,
				     struct search_log *log, struct line_source *source)
{
	const struct located *files = &object->files;

	/* A relocatable file's addresses are its own offsets, which a debug file does not share. */
	if (!files->dwarf ||
	    (files->dwarf->header.e_type == ET_REL && files->dwarf != files->runtime))
		return NULL;
	TRY(find_shared(finder, object, log, source));
	source->has_dwarf = true;
	return NULL;
}

struct pidx_error *line_source_find(struct finder *finder, const struct object *object,
				    struct search_log *log, struct line_source *source)
{
	const struct located *files = &object->files;

	if (!files->runtime && !files->symbols)
		return NULL;
	TRY(search_log_error(log, find_dwarf(finder, object, log, source)));
	if (!source->has_dwarf && !(files->runtime && go_is_program(files->runtime)))
		return NULL;
	/* Answers also depend on the symbols. */
	const uint64_t stamps[] = { stamp_of(files->dwarf), stamp_of(source->shared_file),
				    stamp_of(files->symbols), stamp_of(files->runtime) };

	source->stamp = XXH3_64bits(stamps, sizeof(stamps)) | 1;
	source->symtab = &object->symtab;
	source->split = (struct split_files){ .finder = finder, .object = object };
	return NULL;
}

static struct pidx_error *read_file(const struct elf_file *file, struct jobs jobs,
				    struct elf_file **image, struct debug_file *out)
{
	TRY(debug_image_make(file, DEBUG_FOR_LINES, jobs, image));
	debug_file_init(out, *image ? *image : file, false);
	debug_file_bound_code(out, file);
	return debug_file_list_units(out);
}

/* `perf inject` makes a file of each function, and copies V8's lines as they are. */
static void allow_for_v8(struct line_source *source)
{
	const struct symtab *symtab = source->symtab;
	const char *name =
		symtab->symbols.count == 1 ? symtab_name(symtab, symtab->symbols.at) : "";

	if (!v8_is_name(name))
		return;
	source->main.line_shift = V8_LINE_SHIFT;
	if (v8_is_unoptimised(name))
		source->main.sections[DEBUG_LINE] = (struct bytes){ 0 };
}

static struct pidx_error *read_dwarf(const struct elf_file *file, struct jobs jobs,
				     struct line_source *source)
{
	source->unread = true;
	if (source->shared_file)
		TRY(read_file(source->shared_file, jobs, &source->images[1], &source->shared));
	TRY(read_file(file, jobs, &source->images[0], &source->main));
	source->unread = false;
	source->main.shared = &source->shared;
	source->linker_may_fold = linker_may_fold(file);
	return NULL;
}

struct pidx_error *line_source_unpack(const struct object *object, struct jobs jobs,
				      struct search_log *log, struct line_source *source)
{
	if (!source->has_dwarf || source->has_tried_dwarf)
		return NULL;
	source->has_tried_dwarf = true;
	return search_log_error(log, read_dwarf(object->files.dwarf, jobs, source));
}

struct pidx_error *line_source_open(const struct object *object, struct jobs jobs,
				    struct search_log *log, struct line_source *source)
{
	TRY(line_source_unpack(object, jobs, log, source));
	allow_for_v8(source);
	TRY(lines_list_unit_ranges(source));
	return object->files.runtime ? go_table_open(object->files.runtime, &source->go) : NULL;
}

void line_source_close(struct line_source *source)
{
	split_files_deinit(&source->split);
	go_table_deinit(&source->go);
	vec_deinit(&source->unit_ranges);
	debug_file_deinit(&source->main);
	debug_file_deinit(&source->shared);
	for (size_t i = 0; i < COUNT_OF(source->images); i++)
		elf_file_close(source->images[i]);
	elf_file_close(source->shared_file);
}
