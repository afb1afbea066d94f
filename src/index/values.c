#include "index/values.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <lmdb.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/stat.h>

/* A signal handler has no other way to learn what its thread was doing. */
static _Thread_local volatile sig_atomic_t trusting_pages;

bool values_are_being_read(void)
{
	return trusting_pages;
}

static struct pidx_error *check(const struct pidx_index *index, int result)
{
	if (result == MDB_SUCCESS)
		return NULL;
	errno = result;
	return result > 0 ? error_system("%s", index->path)
			  : index_damaged(index, mdb_strerror(result));
}

/* If this returned, LMDB would print and abort. A reader holds nothing that the jump could lose. */
static void on_broken_page(MDB_env *env, const char *message)
{
	(void)message;
	longjmp(*(jmp_buf *)mdb_env_get_userctx(env), 1);
}

/* Gets a value or, without a key, opens the database. One thread at a time. */
static int ask_lmdb(struct pidx_index *index, enum index_database database, MDB_val *key,
		    MDB_val *value)
{
	jmp_buf escape;

	if (setjmp(escape))
		return MDB_CORRUPTED;
	mdb_env_set_userctx(index->env, &escape);
	return key ? mdb_get(index->txn, index->databases[database], key, value)
		   : mdb_dbi_open(index->txn, index_database_names[database], 0,
				  &index->databases[database]);
}

static struct pidx_error *find(struct pidx_index *index, enum index_database database,
			       struct index_key *key, struct bytes *out)
{
	MDB_val name = { key->size, key->bytes }, value = { 0 };
	SCOPED_LOCK(&index->lock);

	if (!index->has_database[database])
		return error_new(
			"%s: the index lacks the database `%s`, which this needs: it is older, or damaged; build it again",
			index->path, index_database_names[database]);
	TRY(check(index, ask_lmdb(index, database, &name, &value)));
	if (value.mv_size < sizeof(uint64_t) || value.mv_size > index->size)
		return index_damaged(index, "a value has an impossible size");
	*out = (struct bytes){ value.mv_data, value.mv_size };
	return NULL;
}

/* Until its checksum holds, a value's place and size rest on LMDB's pages too. */
static struct pidx_error *get(struct pidx_index *index, enum index_database database,
			      struct index_key key, bool checked, struct bytes *out)
{
	struct bytes stored = { 0 };

	TRY(find(index, database, &key, &stored));
	struct cursor c = cursor_over(stored, false);
	uint64_t checksum = cursor_u64(&c);

	*out = cursor_bytes(&c, c.left);
	if (!checked && checksum != index_checksum(database, &key, out->data, out->size))
		return index_damaged(index, "a checksum is wrong");
	return NULL;
}

static bool is_of_rows(enum index_database database)
{
	return database == DB_META || database == DB_SAMPLES || database == DB_TOTALS ||
	       database == DB_ADDRESSES || database == DB_FIELDS;
}

/* Where a value is stored, or else the value, whose data is NULL if there is none. */
struct location {
	struct pidx_index *index; /* NULL unless it is stored */
	enum index_database database;
	struct index_key key;
	struct bytes held;
};

static struct location locate(struct pidx_index *index, enum index_database database,
			      struct index_key key)
{
	for (; index->origin; index = index->origin) {
		struct bytes held = value_store_get(&index->held, database, key);
		bool is_own = index->has_own_rows && is_of_rows(database);

		if (!held.data && is_own && index->row_set)
			return (struct location){ index->origin, DB_ROWS,
						  .key = index_key_in_set(index->row_set, database,
									  key) };
		if (held.data || is_own)
			return (struct location){ .held = held };
	}
	return (struct location){ index, database, .key = key };
}

bool value_is_in_file(struct pidx_index *index, enum index_database database, struct index_key key)
{
	return locate(index, database, key).index;
}

struct pidx_error *values_get(struct pidx_index *index, enum index_database database,
			      struct index_key key, bool checked, struct bytes *out)
{
	struct location at = locate(index, database, key);

	*out = at.held;
	if (!at.index)
		return out->data ? NULL : index_damaged(index, "a value is missing");
	trusting_pages = true;
	struct pidx_error *error = get(at.index, at.database, at.key, checked, out);

	trusting_pages = false;
	return error;
}

static bool is_missing(struct pidx_index *index, enum index_database database, struct index_key key)
{
	MDB_val name = { key.size, key.bytes }, value;
	SCOPED_LOCK(&index->lock);

	return !index->has_database[database] ||
	       ask_lmdb(index, database, &name, &value) == MDB_NOTFOUND;
}

struct pidx_error *values_get_if_there(struct pidx_index *index, enum index_database database,
				       struct index_key key, struct bytes *out)
{
	struct location at = locate(index, database, key);

	*out = at.held;
	if (!at.index)
		return NULL;
	trusting_pages = true;
	struct pidx_error *error = is_missing(at.index, at.database, at.key)
					   ? NULL
					   : get(at.index, at.database, at.key, false, out);

	trusting_pages = false;
	return error;
}

static struct pidx_error *open_file(const struct pidx_index *index)
{
	int result = mdb_env_open(index->env, index->path,
				  MDB_NOSUBDIR | MDB_RDONLY | MDB_NOLOCK | MDB_NOTLS, 0);

	/* LMDB maps as much as its header says. If the file itself fits, that is more than there
	 * is. */
	if (result == ENOMEM) {
		SCOPED_MAPPED whole = { 0 };

		TRY(mapped_open(index->path, &whole));
		return index_damaged(index, "its header gives an impossible size");
	}
	return check(index, result);
}

static struct pidx_error *open_databases(struct pidx_index *index)
{
	struct stat status;
	MDB_envinfo info;
	MDB_stat stat;
	int fd;

	TRY(check(index, mdb_env_create(&index->env)));
	TRY(check(index, mdb_env_set_assert(index->env, on_broken_page)));
	TRY(check(index, mdb_env_set_maxdbs(index->env, DATABASES)));
	/* Without this, a reader would map as much as the writer had reserved. */
	TRY(check(index, mdb_env_set_mapsize(index->env, 1)));
	TRY(open_file(index));
	TRY(check(index, mdb_env_get_fd(index->env, &fd)));
	if (fcntl(fd, F_SETFD, FD_CLOEXEC) || fstat(fd, &status))
		return error_system("%s", index->path);
	index->size = (uint64_t)status.st_size;
	if (index->size < 3 * 4096ULL)
		return index_damaged(index, "it is cut short");
	mdb_env_info(index->env, &info);
	mdb_env_stat(index->env, &stat);
	if (!stat.ms_psize || info.me_last_pgno >= index->size / stat.ms_psize)
		return index_damaged(index, "it is cut short");
	TRY(check(index, mdb_txn_begin(index->env, NULL, MDB_RDONLY, &index->txn)));
	for (size_t i = 0; i < DATABASES; i++) {
		int result = ask_lmdb(index, (enum index_database)i, NULL, NULL);

		index->has_database[i] = result != MDB_NOTFOUND;
		TRY(check(index, index->has_database[i] ? result : MDB_SUCCESS));
	}
	return NULL;
}

struct pidx_error *values_open(struct pidx_index *index)
{
	trusting_pages = true;
	struct pidx_error *error = open_databases(index);

	trusting_pages = false;
	return error;
}

void values_close(struct pidx_index *index)
{
	mdb_txn_abort(index->txn);
	mdb_env_close(index->env);
}
