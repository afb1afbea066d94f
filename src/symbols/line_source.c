/* Getting the debug information of a binary ready to be read. */
#include "base/hash.h"
#include "symbols/lines.h"

static struct pidx_error *find_shared(struct finder *finder, struct object *object,
				      struct line_source *source)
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
					&source->owned[1], &object->log));
	/* libdw would look for the file itself, and take it unchecked. */
	if (!source->owned[1])
		return error_new("%s: no lines without its dwz file, %s", file->path,
				 path ? path : "");
	return NULL;
}

static struct pidx_error *find_files(struct finder *finder, struct object *object,
				     struct line_source *source)
{
	TRY(find_shared(finder, object, source));
	const uint64_t stamps[] = { object->files.dwarf->stamp,
				    source->owned[1] ? source->owned[1]->stamp : 0 };

	source->stamp = XXH3_64bits_withSeed(stamps, sizeof(stamps), DEBUG_FOR_LINES + 1) | 1;
	/* libdw opens .dwo files by their recorded path, which cannot be held within a root. */
	source->may_read_split_files = !finder->options->symfs;
	source->trusted = finder->recording->status.st_uid;
	return NULL;
}

struct pidx_error *line_source_find(struct finder *finder, struct object *object,
				    struct line_source *source)
{
	const struct located *files = &object->files;

	/* A relocatable file's addresses are its own offsets, which a debug file does not share. */
	if (!files->dwarf || !object->log.source.size ||
	    (files->dwarf->header.e_type == ET_REL && files->dwarf != files->runtime))
		return NULL;
	return search_log_error(&object->log, find_files(finder, object, source));
}

static struct pidx_error *make_images(const struct object *object, struct line_source *source)
{
	if (source->owned[1])
		TRY(debug_image_make(source->owned[1], DEBUG_FOR_LINES, &source->owned[2]));
	source->shared_image = source->owned[2] ? source->owned[2] : source->owned[1];
	TRY(debug_image_make(object->files.dwarf, DEBUG_FOR_LINES, &source->owned[0]));
	source->image = source->owned[0] ? source->owned[0] : object->files.dwarf;
	return NULL;
}

struct pidx_error *line_source_open(struct object *object, struct line_source *source)
{
	return search_log_error(&object->log, make_images(object, source));
}

void line_source_close(struct line_source *source)
{
	for (size_t i = 0; i < COUNT_OF(source->owned); i++)
		elf_file_close(source->owned[i]);
}

struct pidx_error *line_reader_open(const struct line_source *source, struct line_reader *reader)
{
	reader->source = source;
	errno = 0;
	debug_handle_open(source->image, &reader->main);
	if (source->shared_image && reader->main.dwarf) {
		debug_handle_open(source->shared_image, &reader->shared);
		if (reader->shared.dwarf)
			dwarf_setalt(reader->main.dwarf, reader->shared.dwarf);
		else
			debug_handle_close(&reader->main);
	}
	return reader->main.dwarf ? NULL : lack_of_memory();
}

struct pidx_error *line_reader_renew(struct line_reader *reader)
{
	debug_handle_close(&reader->main);
	debug_handle_close(&reader->shared);
	reader->rows_held = 0;
	return line_reader_open(reader->source, reader);
}

void line_reader_close(struct line_reader *reader)
{
	debug_handle_close(&reader->main);
	debug_handle_close(&reader->shared);
	arena_deinit(&reader->arena);
}
