#include "index/format.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

/* Where the library was built with it, this header makes XXH3 use the widest vectors of the CPU. */
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

const char *const index_database_names[DATABASES] = {
	"meta",	   "samples", "totals", "by-ip", "threads",   "mappings", "stacks", "frames",
	"symbols", "strings", "code",	"paths", "addresses", "fields",	  "rows",   "branches",
};

#define TO(type, member, array)                                                                    \
	{                                                                                          \
		offsetof(struct index_##type, member), ARRAY_##array                               \
	}
#define LAYOUT(database, key, type, ...)                                                           \
	{                                                                                          \
		DB_##database, sizeof(struct index_##type), key,                                   \
			sizeof((struct reference[]){ __VA_ARGS__ }) / sizeof(struct reference),    \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

const struct array_layout index_arrays[ARRAYS] = {
	[ARRAY_STRINGS] = { .database = DB_STRINGS, .key = "strings", .item_size = 1 },
	[ARRAY_EVENTS] = LAYOUT(META, "events", event, TO(event, name, STRINGS)),
	[ARRAY_BLOCKS] = { .database = DB_META,
			   .key = "blocks",
			   .item_size = sizeof(struct index_block) },
	[ARRAY_THREADS] = LAYOUT(THREADS, "threads", thread, TO(thread, comm, STRINGS)),
	[ARRAY_MAPPINGS] = LAYOUT(MAPPINGS, "mappings", mapping, TO(mapping, binary, BINARIES)),
	[ARRAY_BINARIES] = LAYOUT(SYMBOLS, "binaries", binary, TO(binary, name, STRINGS),
				  TO(binary, path, STRINGS), TO(binary, build_id, STRINGS)),
	[ARRAY_FUNCTIONS] =
		LAYOUT(SYMBOLS, "functions", function, TO(function, binary, BINARIES),
		       TO(function, names[0], STRINGS), TO(function, names[1], STRINGS),
		       TO(function, names[2], STRINGS), TO(function, aliases, STRINGS),
		       TO(function, bare_name, STRINGS), TO(function, same_as, FUNCTIONS)),
	[ARRAY_FRAMES] = LAYOUT(FRAMES, "frames", frame, TO(frame, binary, BINARIES),
				TO(frame, function, FUNCTIONS), TO(frame, source, SOURCES)),
	[ARRAY_SOURCES] = LAYOUT(FRAMES, "sources", source, TO(source, function, FUNCTIONS),
				 TO(source, file, STRINGS), TO(source, caller, SOURCES)),
	[ARRAY_FUNCTION_TOTALS] =
		LAYOUT(TOTALS, "functions", function_total, TO(function_total, event, EVENTS),
		       TO(function_total, function, FUNCTIONS)),
	[ARRAY_IP_BLOCKS] = { DB_BY_IP, sizeof(uint32_t), "blocks", 1, { { 0, ARRAY_BLOCKS } } },
	[ARRAY_CODE] = LAYOUT(CODE, "functions", code, TO(code, function, FUNCTIONS),
			      TO(code, binary, BINARIES), TO(code, first_byte, CODE_BYTES)),
	[ARRAY_CODE_BYTES] = { .database = DB_CODE, .key = "bytes", .item_size = 1 },
	[ARRAY_FINDINGS] = LAYOUT(META, "findings", finding, TO(finding, kind, STRINGS),
				  TO(finding, subject, STRINGS), TO(finding, detail, STRINGS),
				  TO(finding, remedy, STRINGS)),
	[ARRAY_SEARCHES] = LAYOUT(META, "searches", search, TO(search, binary, BINARIES),
				  TO(search, status, STRINGS), TO(search, source, STRINGS),
				  TO(search, tried, STRINGS)),
	[ARRAY_SOURCE_FILES] =
		LAYOUT(FRAMES, "files", source_file, TO(source_file, binary, BINARIES),
		       TO(source_file, file, STRINGS)),
	[ARRAY_AWAITED] = LAYOUT(META, "awaited", awaited, TO(awaited, path, STRINGS)),
	[ARRAY_BREAKS] = { .database = DB_THREADS,
			   .key = "breaks",
			   .item_size = sizeof(struct index_break) },
};

static void append(struct index_key *key, const void *bytes, size_t size)
{
	memcpy(key->bytes + key->size, bytes, size);
	key->size += size;
}

struct index_key index_key_of_name(const char *name)
{
	struct index_key key = { 0 };

	append(&key, name, strnlen(name, sizeof(key.bytes)));
	return key;
}

/* Big-endian, so that the order of the bytes is the order by pid and time. */
struct index_key index_key_of_block(const struct index_block *block, uint32_t number)
{
	struct index_key key = { 0 };

	append(&key, &(uint32_t){ htobe32((uint32_t)block->first_pid) }, 4);
	append(&key, &(uint64_t){ htobe64(block->first_time) }, 8);
	append(&key, &(uint32_t){ htobe32(number) }, 4);
	return key;
}

struct index_key index_key_of_chunk(uint32_t number)
{
	struct index_key key = { 0 };

	append(&key, &(uint32_t){ htobe32(number) }, 4);
	return key;
}

struct index_key index_key_of_column(uint32_t block, uint32_t column)
{
	struct index_key key = index_key_of_chunk(block);

	append(&key, &(uint32_t){ htobe32(column) }, 4);
	return key;
}

struct index_key index_key_in_set(enum row_set set, enum index_database database,
				  struct index_key key)
{
	struct index_key whole = { { (uint8_t)set, (uint8_t)database }, 2 };

	append(&whole, key.bytes, key.size);
	return whole;
}

uint64_t index_checksum(enum index_database database, const struct index_key *key, const void *data,
			size_t size)
{
	return XXH3_64bits_withSeed(data, size,
				    XXH3_64bits_withSeed(key->bytes, key->size, database));
}
