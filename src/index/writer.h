/* Writing an index. Several threads may add to it at once. */
#pragma once

#include "base/crew.h"
#include "index/format.h"

#include <sys/stat.h>

struct index_writer;

MUST struct pidx_error *index_writer_create(const char *path, struct jobs jobs,
					    struct index_writer **out);
/* Unless it was finished, nothing of it remains. */
void index_writer_destroy(struct index_writer *writer);

MUST struct pidx_error *index_write_block(struct index_writer *writer,
					  const struct index_block *block,
					  const vec_u8 encoded[HALVES], uint32_t *number);
MUST struct pidx_error *index_write_chunk(struct index_writer *writer, enum chunk_kind kind,
					  uint32_t number, const vec_u8 *encoded);
/* A value of the database `fields`. */
MUST struct pidx_error *index_write_field(struct index_writer *writer, struct index_key key,
					  const vec_u8 *encoded);
/* A value of the database `branches`. */
MUST struct pidx_error *index_write_branches(struct index_writer *writer, struct index_key key,
					     const vec_u8 *encoded);
/* A value of the database `totals` that is neither a block nor an array. */
MUST struct pidx_error *index_write_totals(struct index_writer *writer, struct index_key key,
					   const vec_u8 *encoded);
/* Once no thread writes blocks. */
size_t index_writer_block_count(const struct index_writer *writer);
/* A value of a set of rows, with the database and the key that it would have among the samples. */
MUST struct pidx_error *index_write_in_set(struct index_writer *writer, enum row_set set,
					   enum index_database database, struct index_key key,
					   struct bytes value);
/* Each array but ARRAY_BLOCKS is written once. */
MUST struct pidx_error *index_write_array(struct index_writer *writer, enum index_array array,
					  const void *items, size_t count);
/*
 * Once the samples and all arrays are written: fills in the summary's counts, and makes the file at
 * *path fit for index_open_unfinished. Close that index before anything more is written.
 */
MUST struct pidx_error *index_writer_pause(struct index_writer *writer,
					   struct index_summary *summary, const char **path);
/* Fills in the summary's counts, and puts the file in place, no more readable than `like`. */
MUST struct pidx_error *index_writer_finish(struct index_writer *writer,
					    struct index_summary summary, const struct stat *like,
					    uint64_t *size);
