#include "symbols/go_lines.h"

#include "base/dict.h"

struct known_call {
	int32_t key; /* its number in the function */
	struct inlined_call *call;
};

struct pidx_error *go_lines_answer(const struct go_table *table, struct arena *arena,
				   struct line_query *queries, size_t count)
{
	SCOPED_DICT(struct known_call) calls = { 0 };
	struct go_function function;
	struct known_call *known;

	if (!go_function_at(table, queries->address, &function))
		return NULL;
	for (struct line_query *query = queries; query < queries + count; query++) {
		struct go_position at = go_position_at(table, &function, query->address);
		const struct inlined_call **link = &query->inlined;

		query->place = (struct source_place){ at.file, at.line };
		for (int32_t inner = INT32_MAX; at.call >= 0 && at.call < inner;) {
			TRY(dict_get(&calls, &at.call, &known));
			*link = known->call;
			if (*link)
				break;
			TRY(arena_new(arena, &known->call, 1));
			*link = known->call;
			link = &known->call->within;
			known->call->function = at.callee;
			inner = at.call;
			at = go_position_at(table, &function, at.call_site);
			known->call->call_site = (struct source_place){ at.file, at.line };
		}
	}
	return NULL;
}
