/* The texts of a query. A first line picks the view; each other begins with a letter for its field.
 */
#include "base/text.h"
#include "harness.h"
#include "identity/script_moves.h"

/* The lines also serve as the symbols of JIT code, of either side in turn. */
static void follow_moves(const uint8_t *data, size_t size)
{
	SCOPED(script_moves_deinit) struct script_moves moves = { 0 };
	SCOPED_TEXT copy = { 0 }, moved = { 0 };
	bool in_base = false;

	text_append(&copy, data, size);
	const char *first = text_string(&copy);

	for (char *rest = (char *)first, *line; size && (line = strsep(&rest, "\n"));)
		expect_success(script_moves_note(&moves, line, in_base ^= true));
	expect_success(script_moves_decide(&moves));
	expect_success(script_moves_apply(&moves, first, &moved));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pidx_query query = { 0 };
	const char **const texts[] = { &query.sort,	   &query.callgraph,	&query.function,
				       &query.source_dirs, &query.time_quantum, &query.zoom,
				       &query.where,	   &query.weight,	&query.stats,
				       &query.histogram,   &query.ratio };
	struct pidx_style style = { 0 };
	SCOPED(release_memory) char *memory = NULL;
	SCOPED_TEXT copy = { 0 };
	struct pidx_index *index;

	text_append(&copy, data, size);
	char *rest = (char *)text_string(&copy);
	unsigned choice = (uint8_t)(size ? *strsep(&rest, "\n") - 'a' : 0);

	for (const char *line; size && (line = strsep(&rest, "\n"));) {
		if ((size_t)(*line - '0') < PIDX_FILTERS)
			query.filters[*line - '0'] = line + 1;
		else if ((size_t)(*line - 'd') < COUNT_OF(texts))
			*texts[*line - 'd'] = line + 1;
		else if (*line == 'F' || *line == 'T')
			*(*line == 'F' ? &style.fields : &style.separator) = line + 1;
	}
	query.view = query.histogram ? PIDX_VIEW_HISTOGRAM : choice % 16 % PIDX_VIEW_EXPORT;
	query.children = choice & 16;
	query.inlining = choice / 32 % 3;
	style.format = choice >> 7;
	pidx_error_free(pidx_style_prepare(&style, &query, &memory));
	pidx_error_free(pidx_query_check(&query));
	expect_success(pidx_index_open(fixture_index(), &index));
	ask(index, query, style);
	pidx_index_close(index);
	follow_moves(data, size);
	return 0;
}
