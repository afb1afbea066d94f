#include "base/parse.h"
#include "symbols/jit.h"
#include "symbols/root.h"

/* Nothing could choose among files of one name that differ. */
static struct pidx_error *map_only_match(const catalog_matches *matches, struct mapped *file)
{
	SCOPED_MAPPED first = { 0 };

	TRY(place_map(&matches->at[0]->place, &first));
	for (size_t i = 1; i < matches->count; i++) {
		SCOPED_MAPPED other = { 0 };

		TRY(place_map(&matches->at[i]->place, &other));
		if (other.bytes.size != first.bytes.size ||
		    (first.bytes.size &&
		     memcmp(other.bytes.data, first.bytes.data, first.bytes.size) != 0))
			return error_new("%s and %s differ; give only the right one",
					 matches->at[0]->place.path, matches->at[i]->place.path);
	}
	*file = first;
	first = (struct mapped){ 0 };
	return NULL;
}

struct pidx_error *jit_file_open(struct finder *finder, const char *path, struct mapped *file,
				 struct search_log *log)
{
	SCOPED(vec_deinit) catalog_matches matches = { 0 };
	SCOPED_TEXT resolved = { 0 };

	TRY(catalog_by_name(&finder->catalog, path, &matches));
	if (matches.count) {
		TRY(map_only_match(&matches, file));
		text_set(&log->source, "%s", matches.at[0]->place.path);
		return NULL;
	}
	TRY(root_resolve(finder->options->symfs, path, &resolved));
	if (!finder->options->symfs)
		TRY(path_check_owners(path, finder->recording->status.st_uid));
	TRY(mapped_open(resolved.bytes, file));
	text_set(&log->source, "%s", resolved.bytes);
	return NULL;
}

struct pidx_error *perf_map_parse(struct bytes text, struct symtab *symtab, size_t *bad_line)
{
	SCOPED(vec_deinit) raw_symbols raw = { 0 };
	struct lines lines = { .rest = text };

	*bad_line = 0;
	for (struct bytes line; lines_next(&lines, &line);) {
		struct raw_symbol symbol = { 0 };

		if (parse_hex(parse_word(&line), &symbol.start) &&
		    parse_hex(parse_word(&line), &symbol.size) && line.size) {
			TRY(symtab_add_name(symtab, line, "", &symbol.name));
			TRY(vec_push(&raw, symbol));
		} else if (!*bad_line) {
			*bad_line = lines.number;
		}
	}
	return symtab_finish(symtab, &raw, SYMTAB_LAST_ENTRY);
}

struct pidx_error *perf_map_find(struct finder *finder, int32_t pid, struct symtab *symtab,
				 struct search_log *log)
{
	SCOPED_MAPPED file = { 0 };
	SCOPED_TEXT path = { 0 };
	size_t bad_line;

	TRY(search_log_error(
		log, jit_file_open(finder, text_set(&path, "/tmp/perf-%d.map", pid), &file, log)));
	if (!log->source.size)
		return NULL;
	log->trust = TRUST_VERIFIED;
	TRY(perf_map_parse(file.bytes, symtab, &bad_line));
	if (bad_line)
		text_set(&log->warning,
			 "%s: line %zu: expected START SIZE NAME; such lines are passed over",
			 text_string(&log->source), bad_line);
	return NULL;
}
