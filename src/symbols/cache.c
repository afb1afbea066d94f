#include "symbols/cache.h"

#include "base/hash.h"
#include "base/staged.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Raise the version with any change to the tables' layout or to the rules that make them. */
enum {
	VERSION = 8,
	LABEL_SIZE = 256
};
enum {
	SYMBOLS,
	RANGES,
	NAMES
};

struct header {
	uint64_t checksum; /* of the rest of the header, then of each part, each seeding the next */
	uint64_t version, sources;
	struct build_id build_id;
	uint64_t sizes[CACHE_PARTS];
	char label[LABEL_SIZE];
};

static const char *entry_path(struct text *path, const char *folder, const struct cache_key *key)
{
	return text_set(path, "%s/%s-%016" PRIx64 CACHE_SUFFIX, folder,
			build_id_text(&key->build_id).hex, key->sources);
}

static uint64_t checksum(const struct header *header, const struct bytes *parts)
{
	uint64_t sum = XXH3_64bits(&header->version, sizeof(*header) - sizeof(header->checksum));

	for (size_t i = 0; i < CACHE_PARTS; i++)
		sum = XXH3_64bits_withSeed(parts[i].data, parts[i].size, sum);
	return sum;
}

static const struct header *read_entry(struct bytes file, struct bytes *parts)
{
	struct cursor c = cursor_over(file, false);
	const struct header *header = (const void *)cursor_take(&c, sizeof(*header));

	if (!header || header->version != VERSION)
		return NULL;
	for (size_t i = 0; i < CACHE_PARTS; i++)
		parts[i] = cursor_bytes(&c, header->sizes[i]);
	return !c.overrun && checksum(header, parts) == header->checksum ? header : NULL;
}

static bool is_consistent(const struct symtab *symtab)
{
	bool sound = !symtab->names.count || !symtab->names.at[symtab->names.count - 1];
	uint64_t text_size = symtab_text_size(symtab);

	vec_each(range, &symtab->ranges)
		sound &= range->symbol < symtab->symbols.count;
	vec_each(symbol, &symtab->symbols)
		sound &= symbol->name < text_size &&
			 symbol->alias_count <
				 symtab->symbols.count - (size_t)(symbol - symtab->symbols.at);
	return sound;
}

#define VIEW(vec, part)                                                                            \
	((vec).at = (void *)(part).data, (vec).count = (part).size / sizeof(*(vec).at))

bool cache_read(const char *folder, const struct cache_key *key, struct mapped *backing,
		struct bytes parts[CACHE_PARTS])
{
	SCOPED_TEXT path = { 0 };

	pidx_error_free(mapped_open(entry_path(&path, folder, key), backing));
	const struct header *header = read_entry(backing->bytes, parts);

	if (!header || header->sources != key->sources ||
	    !build_id_equal(&header->build_id, &key->build_id) ||
	    backing->status.st_uid != geteuid())
		return false;
	utimensat(AT_FDCWD, text_string(&path), NULL, 0);
	return true;
}

bool cache_load(const char *folder, const struct cache_key *key, struct symtab *symtab)
{
	struct symtab loaded = *symtab;
	struct bytes parts[CACHE_PARTS];

	if (cache_read(folder, key, &loaded.backing, parts) && parts[SYMBOLS].size % 8 == 0) {
		VIEW(loaded.symbols, parts[SYMBOLS]);
		VIEW(loaded.ranges, parts[RANGES]);
		VIEW(loaded.names, parts[NAMES]);
		if (is_consistent(&loaded)) {
			*symtab = loaded;
			return true;
		}
	}
	mapped_close(&loaded.backing);
	return false;
}

struct pidx_error *cache_store(const char *folder, const struct cache_key *key, const char *label,
			       const struct symtab *symtab)
{
	return cache_write(folder, key, label,
			   (struct bytes[CACHE_PARTS]){ CACHE_PART(symtab->symbols),
							CACHE_PART(symtab->ranges),
							CACHE_PART(symtab->names) });
}

struct pidx_error *cache_write(const char *folder, const struct cache_key *key, const char *label,
			       const struct bytes parts[CACHE_PARTS])
{
	struct header header = { .version = VERSION,
				 .sources = key->sources,
				 .build_id = key->build_id };
	SCOPED_TEXT path = { 0 };
	SCOPED(staged_close) struct staged file = { 0 };

	memcpy(header.label, label, strnlen(label, LABEL_SIZE - 1));
	for (size_t i = 0; i < CACHE_PARTS; i++)
		header.sizes[i] = parts[i].size;
	header.checksum = checksum(&header, parts);
	entry_path(&path, folder, key);
	TRY(text_check(&path));
	TRY(path_make_folders(path.bytes));
	TRY(staged_open(&file, path.bytes));
	TRY(file_write_all(file.fd, &header, sizeof(header)));
	for (size_t i = 0; i < CACHE_PARTS; i++)
		TRY(file_write_all(file.fd, parts[i].data, parts[i].size));
	return staged_commit(&file);
}

bool cache_label(const char *path, struct text *label)
{
	SCOPED_MAPPED mapped = { 0 };
	struct bytes parts[CACHE_PARTS];

	pidx_error_free(mapped_open(path, &mapped));
	const struct header *header = read_entry(mapped.bytes, parts);

	if (header)
		text_set(label, "%.*s", LABEL_SIZE, header->label);
	return header;
}
