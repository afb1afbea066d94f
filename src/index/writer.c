#include "index/writer.h"

#include "base/arena.h"
#include "base/parallel.h"
#include "base/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/xattr.h>
#include <lmdb.h>
#include <stdatomic.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* LMDB holds a transaction's pages in memory, so it is committed every few megabytes. */
enum {
	COMMIT_SIZE = 2 << 20,
	MAP_SLACK = 16 << 20,
	MOST_PER_PUT = 8 * 4096,
	LARGEST_WAITING = 1 << 20,
	MOST_WAITING = 32 << 20 /* bytes in all */
};

struct value {
	enum index_database database;
	struct index_key key;
	uint64_t checksum;
	struct bytes bytes;
};

/* A copy of a value that came while another thread had LMDB. Whoever has it next stores it. */
struct waiting_value {
	struct waiting_value *next;
	struct value value;
	uint8_t bytes[];
};

struct index_writer {
	struct staged file;
	struct jobs jobs;
	struct text own_path; /* one that leads to no other file */
	struct waiting_value *_Atomic waiting;
	atomic_size_t waiting_size;
	pthread_mutex_t list_lock;
	VEC(struct index_block) blocks;
	uint64_t counts[ARRAYS];

	/* Of all that follows. Without LMDB's own lock, any thread may write. */
	pthread_mutex_t lock;
	MDB_env *env;
	MDB_txn *txn;
	int failure; /* after one, LMDB is not called again */
	MDB_dbi databases[DATABASES];
	size_t uncommitted, map_size;
};

static struct pidx_error *check(struct index_writer *writer, int result)
{
	struct statvfs disk;

	if (result == MDB_SUCCESS)
		return NULL;
	writer->failure = result;
	if (result == ENOMEM)
		return error_no_memory();
	/* LMDB reports a short write as an I/O error. */
	if (result == EIO && fstatvfs(writer->file.fd, &disk) == 0 &&
	    disk.f_bavail * disk.f_frsize < MAP_SLACK)
		result = ENOSPC;
	return error_new("cannot write %s: %s", writer->file.target, mdb_strerror(result));
}

static struct pidx_error *commit(struct index_writer *writer)
{
	MDB_txn *txn = writer->txn;

	writer->txn = NULL;
	writer->uncommitted = 0;
	return txn ? check(writer, mdb_txn_commit(txn)) : NULL;
}

/* The map grows between transactions, since a huge one would fail under `ulimit -v`. */
static struct pidx_error *begin(struct index_writer *writer, size_t size)
{
	MDB_envinfo info;
	MDB_stat stat;

	TRY(commit(writer));
	mdb_env_info(writer->env, &info);
	mdb_env_stat(writer->env, &stat);
	size_t needed = (info.me_last_pgno + 1) * stat.ms_psize + size + MAP_SLACK;

	if (needed > writer->map_size) {
		writer->map_size = (needed / MAP_SLACK + 2) * MAP_SLACK;
		TRY(check(writer, mdb_env_set_mapsize(writer->env, writer->map_size)));
	}
	return check(writer, mdb_txn_begin(writer->env, NULL, 0, &writer->txn));
}

struct pidx_error *index_writer_create(const char *path, struct jobs jobs,
				       struct index_writer **out)
{
	struct index_writer *writer = *out = calloc(1, sizeof(**out));
	int fd;

	if (!writer)
		return error_no_memory();
	writer->jobs = jobs;
	pthread_mutex_init(&writer->lock, NULL);
	pthread_mutex_init(&writer->list_lock, NULL);
	TRY(staged_open(&writer->file, path));
	TRY(check(writer, mdb_env_create(&writer->env)));
	TRY(check(writer, mdb_env_set_maxdbs(writer->env, DATABASES)));
	/* LMDB opens the file again, and by its name someone could lead it to another. */
	if (access(text_set(&writer->own_path, "/proc/self/fd/%d", writer->file.fd), F_OK))
		text_set(&writer->own_path, "%s", writer->file.path.bytes);
	TRY(text_check(&writer->own_path));
	TRY(check(writer, mdb_env_open(writer->env, writer->own_path.bytes,
				       MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0600)));
	TRY(check(writer, mdb_env_get_fd(writer->env, &fd)));
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	TRY(begin(writer, 0));
	for (size_t i = 0; i < DATABASES; i++)
		TRY(check(writer, mdb_dbi_open(writer->txn, index_database_names[i], MDB_CREATE,
					       &writer->databases[i])));
	return NULL;
}

void index_writer_destroy(struct index_writer *writer)
{
	if (!writer)
		return;
	for (struct waiting_value *next = writer->waiting, *one; (one = next); free(one))
		next = one->next;
	mdb_txn_abort(writer->txn);
	mdb_env_close(writer->env);
	staged_close(&writer->file);
	text_deinit(&writer->own_path);
	vec_deinit(&writer->blocks);
	free(writer);
}

struct copy {
	uint8_t *to;
	struct bytes from;
};

/* LMDB's room for a large value is fresh memory, and all other writers wait while it is filled. */
static struct pidx_error *copy_piece(void *context, unsigned worker, size_t piece)
{
	const struct copy *copy = context;
	size_t first = piece * HUGE_PAGE, left = copy->from.size - first;

	(void)worker;
	memcpy(copy->to + first, copy->from.data + first, left < HUGE_PAGE ? left : HUGE_PAGE);
	return NULL;
}

static struct pidx_error *store(struct index_writer *writer, struct value *value)
{
	size_t size = value->bytes.size;
	MDB_val name = { value->key.size, value->key.bytes },
		room = { sizeof(value->checksum) + size, NULL };

	TRY(check(writer, writer->failure));
	if (!writer->txn || writer->uncommitted + size > COMMIT_SIZE)
		TRY(begin(writer, size));
	writer->uncommitted += size + MOST_PER_PUT;
	TRY(check(writer, mdb_put(writer->txn, writer->databases[value->database], &name, &room,
				  MDB_RESERVE)));
	memcpy(room.mv_data, &value->checksum, sizeof(value->checksum));
	struct copy copy = { (uint8_t *)room.mv_data + sizeof(value->checksum), value->bytes };

	prefer_huge_pages(copy.to, size);
	return parallel_for(writer->jobs, (size + HUGE_PAGE - 1) / HUGE_PAGE, copy_piece, &copy);
}

/* The caller has the lock. No key is written twice, so their order does not matter. */
static struct pidx_error *store_waiting(struct index_writer *writer)
{
	struct pidx_error *error = NULL;

	for (struct waiting_value *next = atomic_exchange(&writer->waiting, NULL), *one;
	     (one = next); free(one)) {
		next = one->next;
		writer->waiting_size -= one->value.bytes.size;
		error = error ? error : store(writer, &one->value);
	}
	return error;
}

static bool let_wait(struct index_writer *writer, struct value value)
{
	struct waiting_value *copy =
		value.bytes.size <= LARGEST_WAITING && writer->waiting_size < MOST_WAITING
			? malloc(sizeof(*copy) + value.bytes.size)
			: NULL;

	if (!copy)
		return false;
	if (value.bytes.size)
		memcpy(copy->bytes, value.bytes.data, value.bytes.size);
	value.bytes.data = copy->bytes;
	copy->value = value;
	copy->next = writer->waiting;
	writer->waiting_size += value.bytes.size;
	while (!atomic_compare_exchange_weak(&writer->waiting, &copy->next, copy))
		continue;
	return true;
}

/* A file takes one write at a time, so a thread leaves a copy behind rather than wait for that. */
static struct pidx_error *put(struct index_writer *writer, enum index_database database,
			      struct index_key key, const void *data, size_t size)
{
	struct value value = {
		database, key, index_checksum(database, &key, data, size), { data, size }
	};

	if (size >= UINT32_MAX - MOST_PER_PUT)
		return error_new("cannot write %s: one of its tables exceeds 4 GB",
				 writer->file.target);
	if (pthread_mutex_trylock(&writer->lock)) {
		if (let_wait(writer, value))
			return NULL;
		pthread_mutex_lock(&writer->lock);
	}
	SCOPED(release_lock) __attribute__((unused)) pthread_mutex_t *held = &writer->lock;

	TRY(store_waiting(writer));
	return store(writer, &value);
}

static struct pidx_error *list_block(struct index_writer *writer, const struct index_block *block,
				     uint32_t *number)
{
	SCOPED_LOCK(&writer->list_lock);

	*number = (uint32_t)writer->blocks.count;
	return vec_push(&writer->blocks, *block);
}

struct pidx_error *index_write_block(struct index_writer *writer, const struct index_block *block,
				     const vec_u8 encoded[HALVES], uint32_t *number)
{
	TRY(list_block(writer, block, number));
	for (enum block_half half = 0; half < index_block_halves(block); half++)
		TRY(put(writer, index_block_database(block, half),
			index_key_of_block(block, *number), encoded[half].at, encoded[half].count));
	return NULL;
}

struct pidx_error *index_write_chunk(struct index_writer *writer, enum chunk_kind kind,
				     uint32_t number, const vec_u8 *encoded)
{
	return put(writer, index_chunk_database(kind), index_key_of_chunk(number), encoded->at,
		   encoded->count);
}

struct pidx_error *index_write_field(struct index_writer *writer, struct index_key key,
				     const vec_u8 *encoded)
{
	return put(writer, DB_FIELDS, key, encoded->at, encoded->count);
}

struct pidx_error *index_write_branches(struct index_writer *writer, struct index_key key,
					const vec_u8 *encoded)
{
	return put(writer, DB_BRANCHES, key, encoded->at, encoded->count);
}

struct pidx_error *index_write_totals(struct index_writer *writer, struct index_key key,
				      const vec_u8 *encoded)
{
	return put(writer, DB_TOTALS, key, encoded->at, encoded->count);
}

size_t index_writer_block_count(const struct index_writer *writer)
{
	return writer->blocks.count;
}

struct pidx_error *index_write_in_set(struct index_writer *writer, enum row_set set,
				      enum index_database database, struct index_key key,
				      struct bytes value)
{
	return put(writer, DB_ROWS, index_key_in_set(set, database, key), value.data, value.size);
}

struct pidx_error *index_write_array(struct index_writer *writer, enum index_array array,
				     const void *items, size_t count)
{
	const struct array_layout *layout = &index_arrays[array];

	writer->counts[array] = count;
	return put(writer, layout->database, index_key_of_name(layout->key), items,
		   count * layout->item_size);
}

static struct pidx_error *copy_permissions(const struct staged *file, const struct stat *like)
{
	mode_t mode = like->st_mode & 0666;

	/* A list that the folder handed down would come alive with the mode. */
	fremovexattr(file->fd, XATTR_NAME_POSIX_ACL_ACCESS);
	/* Under another group, the group's bits would admit other people. */
	if (fchown(file->fd, like->st_uid, like->st_gid) &&
	    fchown(file->fd, (uid_t)-1, like->st_gid))
		mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
	/* File systems without permissions refuse, and the file stays as private as it can be. */
	if (fchmod(file->fd, mode) && errno != EPERM && errno != EOPNOTSUPP)
		return error_system("cannot write %s", file->target);
	return NULL;
}

/* No other thread writes any more, so this also stores all that waits. */
static struct pidx_error *count_arrays(struct index_writer *writer, struct index_summary *summary)
{
	TRY(index_write_array(writer, ARRAY_BLOCKS, writer->blocks.at, writer->blocks.count));
	memcpy(summary->counts, writer->counts, sizeof(writer->counts));
	return NULL;
}

/* LMDB may leave its last pages unwritten, and a reader takes a short file for a cut one. */
static struct pidx_error *commit_whole(struct index_writer *writer, uint64_t *size)
{
	MDB_envinfo info;
	MDB_stat stat;

	TRY(commit(writer));
	mdb_env_info(writer->env, &info);
	mdb_env_stat(writer->env, &stat);
	*size = ((uint64_t)info.me_last_pgno + 1) * stat.ms_psize;
	return ftruncate(writer->file.fd, (off_t)*size)
		       ? error_system("cannot write %s", writer->file.target)
		       : NULL;
}

struct pidx_error *index_writer_pause(struct index_writer *writer, struct index_summary *summary,
				      const char **path)
{
	*path = writer->own_path.bytes;
	TRY(count_arrays(writer, summary));
	return commit_whole(writer, &(uint64_t){ 0 });
}

struct pidx_error *index_writer_finish(struct index_writer *writer, struct index_summary summary,
				       const struct stat *like, uint64_t *size)
{
	TRY(count_arrays(writer, &summary));
	TRY(put(writer, DB_META, index_key_of_name("summary"), &summary, sizeof(summary)));
	TRY(commit(writer));
	/* The format comes alone and last: LMDB's older root, which damage could revive, has none.
	 */
	TRY(put(writer, DB_META, index_key_of_name("format"), &(uint32_t){ INDEX_FORMAT },
		sizeof(uint32_t)));
	TRY(commit_whole(writer, size));
	TRY(copy_permissions(&writer->file, like));
	return staged_commit(&writer->file);
}
