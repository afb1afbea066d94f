/* The text of source files, where it can be taken for what was compiled. */
#pragma once

#include "base/dict.h"
#include "base/file.h"
#include "index/reader.h"

struct source_text {
	enum pidx_source_state state;
	struct mapped file; /* empty unless the text may be shown */
	vec_u64 line_ends;  /* as far as they have been looked for */
};

/* The rest starts as zeroes. */
struct source_texts {
	const struct pidx_index *index; /* with its SOURCE_FILES */
	const char *folders;		/* as --source-dir gives them, with commas between */

	DICT(struct known_source) known;
	DICT(struct opened_source) opened;
};

void source_texts_deinit(struct source_texts *texts);
/* Of a file of a binary. *out is valid until the next call. */
MUST struct pidx_error *source_text_of(struct source_texts *texts, uint32_t binary, uint32_t file,
				       struct source_text **out);
/* Without its line feed. Its data is NULL if there is no such line. They count from 1. */
MUST struct pidx_error *source_text_line(struct source_text *text, uint64_t number,
					 struct bytes *line);
