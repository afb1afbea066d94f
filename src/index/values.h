/* The reader's use of LMDB: an index as values with checksums, whatever they mean. */
#pragma once

#include "index/handle.h"

/* Of the file at the index's path. Sets its size too. */
MUST struct pidx_error *values_open(struct pidx_index *index);
/* From any thread. The checksum is left out, and is compared unless it was `checked` before. */
MUST struct pidx_error *values_get(struct pidx_index *index, enum index_database database,
				   struct index_key key, bool checked, struct bytes *out);
/* The same, for a value that may be missing, with its database or alone: then its data is NULL. */
MUST struct pidx_error *values_get_if_there(struct pidx_index *index, enum index_database database,
					    struct index_key key, struct bytes *out);
/* False if a derived index holds that one in memory. */
bool value_is_in_file(struct pidx_index *index, enum index_database database, struct index_key key);
void values_close(struct pidx_index *index);
/* For a signal handler: whether this thread is following LMDB's pages, which have no checksums. */
bool values_are_being_read(void);
