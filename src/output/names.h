/* The text of a report's labels, made and escaped once, when it is first shown. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/text.h"

#include <pidx/query.h>

struct names {
	const struct pidx_report *report;
	enum escape escape;
	struct bytes *known; /* by label */
	struct text raw, escaped;
	struct arena arena;
};

MUST struct pidx_error *names_init(struct names *names, const struct pidx_report *report,
				   enum escape escape);
void names_deinit(struct names *names);
/* Empty when memory runs out, which text_check on `escaped` then reports. */
struct bytes names_make(struct names *names, uint32_t label);

static inline struct bytes names_get(struct names *names, uint32_t label)
{
	return names->known[label].data ? names->known[label] : names_make(names, label);
}

static inline void names_put(struct names *names, uint32_t label, struct text *out)
{
	struct bytes name = names_get(names, label);

	text_append(out, name.data, name.size);
}
