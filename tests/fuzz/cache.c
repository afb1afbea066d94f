/* Entries of the symbol cache: any tables under a right checksum, and then any bytes at all. */
#include "harness.h"
#include "symbols/line_cache.h"

#include <glob.h>
#include <unistd.h>

#define TAKE(vec, part)                                                                            \
	expect_success(vec_append(&(vec), (part).data, (part).size / sizeof(*(vec).at)))

static void use(const struct cache_key *key)
{
	SCOPED(symtab_deinit) struct symtab symtab = { 0 };
	SCOPED(known_lines_deinit) struct known_lines known = { 0 };

	expect_success(known_lines_load("cache", key, &known));
	expect_success(known_lines_store("again", key, "", &known, NULL, 0));
	if (!cache_load("cache", key, &symtab))
		return;
	vec_each(listed, &symtab.ranges) {
		const struct symbol_range *range = symtab_find(&symtab, listed->start);
		const struct symbol *symbol = range ? &symtab.symbols.at[range->symbol] : NULL;

		for (uint32_t i = 0; symbol && i <= symbol->alias_count; i++)
			expect(strlen(symtab_name(&symtab, symbol + i)) <
			       symtab_text_size(&symtab));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct cache_key key = { .build_id = { .size = 1 } };
	SCOPED(symtab_deinit) struct symtab symtab = { 0 };
	SCOPED(globfree) glob_t entry = { 0 };
	struct cursor c = cursor_over((struct bytes){ data, size }, false);
	size_t symbols_size = cursor_u16(&c), ranges_size = cursor_u16(&c);
	struct bytes symbols = cursor_bytes(&c, symbols_size),
		     ranges = cursor_bytes(&c, ranges_size), names = cursor_bytes(&c, c.left);

	TAKE(symtab.symbols, symbols);
	TAKE(symtab.ranges, ranges);
	TAKE(symtab.names, names);
	expect_success(cache_store("cache", &key, "", &symtab));
	use(&key);
	expect(glob("cache/*", 0, NULL, &entry) == 0);
	save(entry.gl_pathv[0], data, size);
	use(&key);
	unlink(entry.gl_pathv[0]);
	return 0;
}
