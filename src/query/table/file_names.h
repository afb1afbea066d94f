/* Short names for source files: the base name, with as many folders as tell it from the index's
 * others. */
#pragma once

#include "base/dict.h"
#include "index/reader.h"

struct file_name {
	uint32_t key; /* the path, as a string of the index */
	const char *name;
};

typedef DICT(struct file_name) file_names;

MUST struct pidx_error *file_names_init(file_names *names, struct pidx_index *index);
/* For the `file` of one of the report's rows, labels or listed items. */
const char *report_file_name(const struct pidx_report *report, const char *path);
