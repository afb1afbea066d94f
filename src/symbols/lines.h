/* Source lines and inlined calls, from DWARF, for a batch of addresses at a time. */
#pragma once

#include "symbols/debug_image.h"
#include "symbols/object.h"

#include <errno.h>

struct source_place {
	const char *file; /* NULL if unknown */
	uint32_t line;
};

struct inlined_call {
	const char *function; /* mangled, if it has such a name */
	struct source_place call_site;
	struct source_place declared;	   /* if it has none: other functions may have its name */
	const struct inlined_call *within; /* NULL if the call is in the real function */
};

struct line_query {
	uint64_t address;
	uint64_t unit; /* where its compilation unit's entry is; 0 if it has none */
	uint32_t tag;  /* the caller's own */
	struct source_place place;
	const struct inlined_call *inlined; /* the innermost */
};

/* The debug information of one binary, which threads share. Zeroes make one that has none. */
struct line_source {
	const struct elf_file *image, *shared_image;
	struct elf_file *owned[3];
	uint64_t stamp; /* changes with the files */
	bool may_read_split_files;
	uid_t trusted; /* as an owner of those */
};

/* One thread's way into a source. The answers' names are valid until it is closed. */
struct line_reader {
	const struct line_source *source;
	struct debug_handle main, shared;
	struct arena arena;
	size_t rows_held;     /* of line tables, which libdw keeps until its handle is closed */
	bool met_split_units; /* whose names libdw holds, and whose files no stamp covers */
};

/* Finds the files, and sets the stamp if there are any. Then line_source_open makes the images. */
MUST struct pidx_error *line_source_find(struct finder *finder, struct object *object,
					 struct line_source *source);
MUST struct pidx_error *line_source_open(struct object *object, struct line_source *source);
void line_source_close(struct line_source *source);
MUST struct pidx_error *line_reader_open(const struct line_source *source,
					 struct line_reader *reader);
/* Frees what libdw holds. No answer points into that, but for those from split files. */
MUST struct pidx_error *line_reader_renew(struct line_reader *reader);
void line_reader_close(struct line_reader *reader);

/* Both take queries that are sorted by address. The second takes those of one unit. */
MUST struct pidx_error *lines_find_units(const struct line_reader *reader,
					 struct line_query *queries, size_t count);
MUST struct pidx_error *lines_answer(struct line_reader *reader, struct line_query *queries,
				     size_t count);

/* After a failure of libdw, whose error numbers are private. Any other only means: no lines. */
static inline struct pidx_error *lack_of_memory(void)
{
	return errno == ENOMEM ? error_no_memory() : NULL;
}
