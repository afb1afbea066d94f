/*
 * A derived index reads as its origin does, but for what it has of its own: rows, longer arrays or
 * other values. Unlike an overlay, it can be joined, and derived from again.
 */
#pragma once

#include "index/reader.h"

/*
 * `origin` is not joined. If it is derived itself, the result takes it over and closes it, also
 * after an error; otherwise it must stay open. Even after an error, *out is NULL or to be closed.
 */
MUST struct pidx_error *index_derive(struct pidx_index *origin, struct pidx_index **out);
/*
 * The same, with the rows that the build stored as `set`. Sets *out to NULL if the recording gave
 * none. Fails with PIDX_OUTDATED if the index is older than that set; `option` is for the message.
 */
MUST struct pidx_error *index_derive_stored(struct pidx_index *origin, enum row_set set,
					    const char *option, struct pidx_index **out);
/* Only that check. */
MUST struct pidx_error *index_demand_set(const struct pidx_index *index, enum row_set set,
					 const char *option);
/* Gives a derived index the set of rows whose values it holds or was opened with. */
MUST struct pidx_error *index_adopt_rows(struct pidx_index *index);

/*
 * Gives a derived index or an overlay its own copy of a loaded array, with `more` items of zeroes
 * at the end. NULL when memory runs out.
 */
void *index_copy_array(struct pidx_index *index, enum index_array array, size_t more);
/* Each call copies all strings, so add many at once. *first is the offset of the first byte. */
MUST struct pidx_error *index_append_strings(struct pidx_index *index, struct bytes strings,
					     uint32_t *first);
/*
 * Gives a derived index a value of its own, such as a chunk of stacks or of paths. The bytes are
 * copied. After more chunks, raise the summary's stack_count and call index_expect_chunks.
 */
MUST struct pidx_error *index_put_value(struct pidx_index *index, enum index_database database,
					struct index_key key, struct bytes value);

/*
 * Lets a derived index read the blocks of its origin, but for the columns that it then replaces.
 * No query uses the origin's blocks of totals, since they sum the old values.
 */
MUST struct pidx_error *index_share_blocks(struct pidx_index *index);
/* From any thread. `values` has one for each row; NULL stands for zeroes. */
MUST struct pidx_error *index_replace_column(struct pidx_index *index, uint32_t block,
					     enum column_name name, const uint64_t *values);

/* Reads and checks every stored set of rows. */
MUST struct pidx_error *index_verify_row_sets(struct pidx_index *index);
