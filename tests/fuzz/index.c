/*
 * Indexes whose values are wrong and whose checksums are right. The input is a list of edits to a
 * sound index. Nothing here knows the layout of a value, but that it begins with its checksum.
 */
#include "base/text.h"
#include "base/vec.h"
#include "harness.h"
#include "index/format.h"

#include <lmdb.h>
#include <unistd.h>

enum {
	CHECKSUM = sizeof(uint64_t),
	EDIT_SIZE = 8
};

enum edit {
	EDIT_SET,
	EDIT_ADD,
	EDIT_FILL, /* eight bytes */
	EDIT_RESIZE,
	EDITS
};

struct value {
	enum index_database database;
	struct index_key key;
	struct text bytes;
};

typedef VEC(struct value) values;

static MDB_txn *begin(const char *path, unsigned flags)
{
	MDB_env *env;
	MDB_txn *txn = NULL;

	expect(!mdb_env_create(&env) && !mdb_env_set_maxdbs(env, DATABASES) &&
	       !mdb_env_open(env, path, flags | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600) &&
	       !mdb_txn_begin(env, NULL, flags, &txn));
	return txn;
}

static void finish(MDB_txn *txn)
{
	MDB_env *env = mdb_txn_env(txn);

	expect(!mdb_txn_commit(txn));
	mdb_env_close(env);
}

static void read_values(const char *path, values *out)
{
	MDB_txn *txn = begin(path, MDB_RDONLY);

	for (enum index_database database = 0; database < DATABASES; database++) {
		MDB_cursor *cursor = NULL;
		MDB_dbi handle;

		expect(!mdb_dbi_open(txn, index_database_names[database], 0, &handle) &&
		       !mdb_cursor_open(txn, handle, &cursor));
		for (MDB_val key, stored; !mdb_cursor_get(cursor, &key, &stored, MDB_NEXT);) {
			struct value value = { database, .key.size = key.mv_size };

			memcpy(value.key.bytes, key.mv_data, key.mv_size);
			text_append(&value.bytes, (char *)stored.mv_data + CHECKSUM,
				    stored.mv_size - CHECKSUM);
			expect_success(vec_push(out, value));
		}
		mdb_cursor_close(cursor);
	}
	finish(txn);
}

static void apply(struct cursor *edits, const values *all)
{
	struct text *bytes = &all->at[cursor_u16(edits) % all->count].bytes;
	size_t at = cursor_u32(edits) % (bytes->size + 1);
	enum edit edit = cursor_u8(edits) % EDITS;
	uint8_t operand = cursor_u8(edits), *byte = (uint8_t *)bytes->bytes + at;

	if (edit == EDIT_RESIZE) {
		bytes->size = at;
		text_spaces(bytes, operand);
	} else if (edit == EDIT_FILL) {
		memset(byte, operand, bytes->size - at < 8 ? bytes->size - at : 8);
	} else if (at < bytes->size) {
		*byte = (uint8_t)(operand + (edit == EDIT_ADD ? *byte : 0));
	}
}

static void write_values(const char *path, const values *all)
{
	MDB_dbi handles[DATABASES];

	unlink(path);
	MDB_txn *txn = begin(path, 0);

	for (size_t i = 0; i < DATABASES; i++)
		expect(!mdb_dbi_open(txn, index_database_names[i], MDB_CREATE, &handles[i]));
	vec_each(value, all) {
		const struct text *bytes = &value->bytes;
		uint64_t sum =
			index_checksum(value->database, &value->key, bytes->bytes, bytes->size);
		MDB_val key = { value->key.size, value->key.bytes },
			stored = { CHECKSUM + bytes->size, NULL };

		expect(!mdb_put(txn, handles[value->database], &key, &stored, MDB_RESERVE));
		memcpy(mempcpy(stored.mv_data, &sum, CHECKSUM), bytes->bytes, bytes->size);
	}
	finish(txn);
}

static void ask_everything(struct pidx_index *index, unsigned choice)
{
	const struct pidx_query *const others[] = {
		&(struct pidx_query){ .sort = "comm,pid,tid,cpu,dso,symbol,addr,time,host" },
		&(struct pidx_query){ .sort = "srcline,srcfile",
				      .inlining = PIDX_INLINE_EVERYWHERE },
		&(struct pidx_query){
			.rows = PIDX_ROWS_BRANCHES,
			.sort = "addr_from,dso_to,symbol_to,srcline_from,mispredict,cycles" },
		&(struct pidx_query){ .rows = PIDX_ROWS_BRANCHES,
				      .view = PIDX_VIEW_SAMPLES,
				      .optional_fields = "*" },
		&(struct pidx_query){ .view = PIDX_VIEW_ANNOTATE, .function = "main" },
		&(struct pidx_query){ .children = true, .merge = PIDX_MERGE_INDIRECT },
		&(struct pidx_query){ .view = PIDX_VIEW_CALLGRAPH, .callgraph = "caller,address" },
		&(struct pidx_query){ .filters = { [PIDX_FILTER_IP] = "0x10400-0x20500",
						   [PIDX_FILTER_PID] = "10" } },
		&(struct pidx_query){ .filters = { [PIDX_FILTER_TIME] = "10%-90%",
						   [PIDX_FILTER_FOCUS] = "main" } },
		&(struct pidx_query){ .filters = { [PIDX_FILTER_SYMBOL] = "no such" } },
		&(struct pidx_query){ .view = PIDX_VIEW_FLAMEGRAPH,
				      .inverted = true,
				      .zoom = "work",
				      .estimate_above = 1 },
		&(struct pidx_query){
			.view = PIDX_VIEW_TREE, .callgraph = "flat,0", .max_stack = 2 },
	};
	struct pidx_style style = { .format = choice % PIDX_FORMAT_PPROF };
	FILE *stream = nowhere();

	for (size_t i = 0; i < COUNT_OF(others); i++)
		ask(index, *others[i], style);
	for (enum pidx_view view = 0; view < PIDX_VIEW_EXPORT; view++)
		ask(index, (struct pidx_query){ .view = view, .function = "work" }, style);
	for (enum pidx_format format = PIDX_FORMAT_PPROF; format <= PIDX_FORMAT_SPEEDSCOPE;
	     format++)
		ask(index, (struct pidx_query){ .view = PIDX_VIEW_EXPORT },
		    (struct pidx_style){ .format = format });
	ask(index,
	    (struct pidx_query){ .view = PIDX_VIEW_LLVM_PROFILE,
				 .filters[PIDX_FILTER_DSO] = "app" },
	    (struct pidx_style){ .format = PIDX_FORMAT_LLVM_PROFGEN });
	ask(index,
	    (struct pidx_query){ .view = PIDX_VIEW_BOLT_PROFILE,
				 .filters[PIDX_FILTER_DSO] = "app" },
	    (struct pidx_style){ .format = PIDX_FORMAT_BOLT });
	style.format %= PIDX_FORMAT_CSV;
	pidx_error_free(pidx_write_info(index, &style, stream));
	pidx_error_free(pidx_write_health(index, &style, stream));
	fclose(stream);
}

static void ask_joined(struct pidx_index *index, bool compares, unsigned choice)
{
	struct pidx_index *joined;
	struct pidx_error *error = pidx_index_join((struct pidx_index *[]){ index, index }, 2,
						   compares ? index : NULL, &joined);

	if (!error)
		ask_everything(joined, choice);
	pidx_index_close(joined);
	pidx_error_free(error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor edits = cursor_over((struct bytes){ data, size }, false);
	SCOPED(vec_deinit) values all = { 0 };
	struct pidx_index *index;

	read_values(fixture_index(), &all);
	while (all.count && edits.left >= EDIT_SIZE)
		apply(&edits, &all);
	write_values("edited", &all);
	vec_each(value, &all)
		text_deinit(&value->bytes);

	struct pidx_error *error = pidx_index_open("edited", &index);

	if (!error) {
		/* Queries come first, since users do not verify before they ask. */
		unsigned choice = cursor_u8(&edits);

		if (choice & 0x40)
			ask_joined(index, choice & 0x20, choice);
		else
			ask_everything(index, choice);
		error = pidx_index_verify(index);
		pidx_index_close(index);
	}
	if (size < EDIT_SIZE)
		expect_success(error);
	pidx_error_free(error);
	return 0;
}
