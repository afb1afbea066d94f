/* The evidence by which --annotate later tells whether a source file is what was compiled. */
#include "base/parse.h"
#include "base/source_file.h"
#include "build/profile.h"

enum {
	LARGEST_HASHED = 64 << 20,
	BATCH = 128
};

struct sampled_file {
	struct file_key {
		uint32_t binary, file;
	} key;
	const char *md5;
	bool disagree; /* units were compiled from several versions of it */
	bool has_leaf; /* a sample was taken in it */
};

struct hashed_file {
	uint32_t key;
	uint64_t time; /* UINT64_MAX if it could not be read */
	uint8_t hash[MD5_SIZE];
};

struct gatherer {
	const struct profile *profile;
	struct draft *draft;
	DICT(struct sampled_file) sampled;
	vec_u32 listed_for; /* by source: the last binary, plus one */
	DICT(struct hashed_file) hashed;
	VEC(struct index_source_file) stored;
};

static void gatherer_deinit(struct gatherer *gatherer)
{
	dict_deinit(&gatherer->sampled);
	vec_deinit(&gatherer->listed_for);
	dict_deinit(&gatherer->hashed);
	vec_deinit(&gatherer->stored);
}

static struct pidx_error *add_file(struct gatherer *gatherer, struct file_key key, const char *md5,
				   bool has_leaf)
{
	struct sampled_file *sampled;

	if (!key.file)
		return NULL;
	TRY(dict_get(&gatherer->sampled, &key, &sampled));
	sampled->disagree |= md5 && sampled->md5 && strcmp(md5, sampled->md5) != 0;
	sampled->has_leaf |= has_leaf;
	sampled->md5 = md5 ? md5 : sampled->md5;
	return NULL;
}

/* Any line of any frame may be shown, also that of a call. Only the innermost comes with an MD5. */
static struct pidx_error *list_sampled(struct gatherer *gatherer, const vec_u32 *frames)
{
	const struct profile *profile = gatherer->profile;
	uint32_t *listed_for = gatherer->listed_for.at;

	vec_each(number, frames) {
		uint32_t i = *number;
		const struct index_frame *frame = &profile->frames->frames.at[i];
		const struct index_source *source =
			&profile->functions->places.at[frame->source].key;

		if (source->file)
			TRY(add_file(gatherer, (struct file_key){ frame->binary, source->file },
				     profile->frames->facts.at[i].source->md5,
				     profile->frames->facts.at[i].samples));
		while (source->caller && listed_for[source->caller] != frame->binary + 1) {
			listed_for[source->caller] = frame->binary + 1;
			source = &profile->functions->places.at[source->caller].key;
			TRY(add_file(gatherer, (struct file_key){ frame->binary, source->file },
				     NULL, false));
		}
	}
	return NULL;
}

/* Copies are younger than the build, so the oldest of its files says most. */
static uint64_t built_by(const struct profile *profile, uint32_t binary)
{
	const struct located *found = &profile->inputs->objects->list.at[binary].object.files;
	const struct elf_file *const files[] = { found->runtime, found->symbols, found->dwarf };
	uint64_t time = file_time(&profile->inputs->recording.status);

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		uint64_t own = files[i] ? file_time(&files[i]->mapped.status) : 0;

		time = own && own < time ? own : time;
	}
	return time;
}

static struct pidx_error *hash_file(const struct gatherer *gatherer, struct hashed_file *file)
{
	const char *path = strings_at(&gatherer->draft->strings, file->key);
	SCOPED_MAPPED text = { 0 };

	file->time = UINT64_MAX;
	if (path[0] == '/' && !gatherer->profile->inputs->options->symfs)
		TRY(error_forgive(mapped_open(path, &text)));
	if (!text.bytes.size || text.bytes.size > LARGEST_HASHED)
		return NULL;
	file->time = file_time(&text.status);
	source_file_hash(text.bytes, file->hash);
	return NULL;
}

static struct pidx_error *hash_batch(void *context, unsigned worker, size_t batch)
{
	const struct gatherer *gatherer = context;

	(void)worker;
	for (size_t i = batch * BATCH; i < (batch + 1) * BATCH && i < gatherer->hashed.count; i++)
		TRY(hash_file(gatherer, &gatherer->hashed.at[i]));
	return NULL;
}

static void take_md5(const char *text, uint8_t *digest)
{
	for (size_t i = 0; i < MD5_SIZE && strlen(text) == 2 * MD5_SIZE; i++) {
		uint64_t byte = 0;

		parse_hex((struct bytes){ (const uint8_t *)text + 2 * i, 2 }, &byte);
		digest[i] = (uint8_t)byte;
	}
}

/* Without the compiler's checksum, a file that is no newer than the build gives its own. */
static struct pidx_error *store(struct gatherer *gatherer, const struct sampled_file *sampled)
{
	struct index_source_file stored = { .binary = sampled->key.binary,
					    .file = sampled->key.file,
					    .check = CHECK_BY_MD5 };
	uint64_t built = built_by(gatherer->profile, stored.binary);

	if (sampled->md5) {
		take_md5(sampled->disagree ? "" : sampled->md5, stored.digest);
		return vec_push(&gatherer->stored, stored);
	}
	const struct hashed_file *hashed = dict_find(&gatherer->hashed, &stored.file);

	/* Most callers are in libraries without sources here. A query has times of its own for
	 * those. */
	if (!sampled->has_leaf && hashed->time == UINT64_MAX)
		return NULL;
	stored.check = hashed->time <= built ? CHECK_BY_HASH : CHECK_BY_TIME;
	if (stored.check == CHECK_BY_HASH)
		memcpy(stored.digest, hashed->hash, sizeof(stored.digest));
	else
		stored.built = built;
	return vec_push(&gatherer->stored, stored);
}

struct pidx_error *source_files_write(const struct profile *profile, struct draft *draft)
{
	SCOPED(gatherer_deinit) struct gatherer gatherer = { .profile = profile, .draft = draft };
	struct hashed_file *hashed;

	TRY(vec_resize(&gatherer.listed_for, profile->functions->places.count));
	vec_each(binary, &profile->frames->binaries)
		TRY(list_sampled(&gatherer, &binary->with_source));
	vec_each(sampled, &gatherer.sampled)
		if (!sampled->md5)
			TRY(dict_get(&gatherer.hashed, &sampled->key.file, &hashed));
	TRY(parallel_for(profile->inputs->jobs, (gatherer.hashed.count + BATCH - 1) / BATCH,
			 hash_batch, &gatherer));
	vec_each(sampled, &gatherer.sampled)
		TRY(store(&gatherer, sampled));
	return index_write_array(draft->writer, ARRAY_SOURCE_FILES, gatherer.stored.at,
				 gatherer.stored.count);
}
