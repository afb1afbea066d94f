/* Opening, checking and closing an index. */
#include "index/branches.h"
#include "index/comm_totals.h"
#include "index/derived.h"
#include "index/fields.h"
#include "index/values.h"
#include "lookup/source.h"

#include <errno.h>

static bool summary_holds(const struct pidx_index *index)
{
	const struct index_summary *summary = &index->summary;
	const uint32_t strings[] = { summary->source_path, summary->options, summary->hostname,
				     summary->os_release,  summary->arch,    summary->header };
	bool sound = summary->counts[ARRAY_FRAMES] && summary->stack_count <= index->size &&
		     summary->stack_count < INT32_MAX &&
		     summary->counts[ARRAY_EVENTS] <= UINT16_MAX + 1;

	for (size_t i = 0; i < ARRAYS; i++)
		sound &= summary->counts[i] <= index->size && summary->counts[i] < INT32_MAX;
	for (size_t i = 0; i < COUNT_OF(strings); i++)
		sound &= strings[i] < summary->counts[ARRAY_STRINGS];
	return sound;
}

static struct pidx_error *read_summary(struct pidx_index *index)
{
	struct bytes value;

	TRY(values_get(index, DB_META, index_key_of_name("format"), false, &value));
	struct cursor c = cursor_over(value, false);
	uint32_t format = cursor_u32(&c);
	if (format != INDEX_FORMAT)
		return error_new(
			"%s: an index of format %u, and this version of pidx reads format %d",
			index->path, format, INDEX_FORMAT);

	TRY(values_get(index, DB_META, index_key_of_name("summary"), false, &value));
	memcpy(&index->summary, value.data,
	       value.size < sizeof(index->summary) ? value.size : sizeof(index->summary));
	return NULL;
}

static struct pidx_error *follow_summary(struct pidx_index *index)
{
	if (!summary_holds(index))
		return index_damaged(index, "its summary is malformed");
	TRY(index_load(index, INDEX_NEEDS(STRINGS) | INDEX_NEEDS(EVENTS)));
	if (index->tables.strings[index_count(index, ARRAY_STRINGS) - 1])
		return index_damaged(index, "its last string has no end");
	TRY(arena_new(&index->arena, &index->checked_blocks, index_count(index, ARRAY_BLOCKS)));
	return index_expect_chunks(index);
}

static struct pidx_error *open_index(struct pidx_index *index)
{
	const char *path = index->path;
	enum lmdb_origin origin;
	enum file_kind kind;

	TRY(source_kind_by_head(path, &kind, &origin));
	if (kind == FILE_MISSING)
		return error_new("%s: %s", path, strerror(ENOENT));
	if (kind == FILE_EMPTY)
		return error_new("%s: the file is empty", path);
	TRY(lmdb_origin_check(origin, path));
	TRY(values_open(index));
	TRY(read_summary(index));
	return follow_summary(index);
}

static struct pidx_error *create(const char *path, struct pidx_index **out)
{
	struct pidx_index *index = *out = calloc(1, sizeof(**out));

	if (!index)
		return error_no_memory();
	pthread_mutex_init(&index->lock, NULL);
	TRY(arena_printf(&index->arena, &index->path, "%s", path));
	TRY(arena_new(&index->arena, &index->parts, 1));
	index->parts[index->part_count++].index = index;
	return NULL;
}

struct pidx_error *index_open_unfinished(const char *path, struct index_summary summary,
					 struct pidx_index **out)
{
	TRY(create(path, out));
	(*out)->summary = summary;
	TRY(values_open(*out));
	return follow_summary(*out);
}

struct pidx_error *pidx_index_open(const char *path, struct pidx_index **out)
{
	struct pidx_error *error = create(path, out);

	error = error ? error : open_index(*out);
	if (error) {
		pidx_index_close(*out);
		*out = NULL;
	}
	return error;
}

/* A derived index owns its origin, unless that is the stored one. */
void pidx_index_close(struct pidx_index *index)
{
	for (struct pidx_index *next; index; index = next) {
		next = index->origin && index->origin->origin ? index->origin : NULL;
		stored_fields_close(index);
		branch_store_close(&index->branches);
		values_close(index);
		arena_deinit(&index->arena);
		value_store_deinit(&index->held);
		free(index);
	}
}

struct pidx_error *pidx_index_verify(struct pidx_index *index)
{
	struct block block;

	TRY(index_load(index, (1U << ARRAYS) - 1));
	for (uint32_t i = 0; i < index_count(index, ARRAY_BLOCKS); i++)
		TRY(index_block(index, i, index_block_halves(&index->tables.blocks[i]) == HALVES,
				&block));
	if (index->origin)
		return stored_fields_verify(index);
	for (uint32_t i = 0; i < CHUNK_KINDS * chunks_for(index->summary.stack_count); i++)
		TRY(index_load_chunk(index, i % CHUNK_KINDS, i / CHUNK_KINDS));
	TRY(comm_totals_verify(index));
	for (size_t i = 0; i < index->part_count; i++) {
		TRY(index_verify_row_sets(index->parts[i].index));
		TRY(branches_verify(index->parts[i].index));
	}
	return stored_fields_verify(index);
}
