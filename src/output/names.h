/* The text of a report's labels, made and escaped once, when it is first shown. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/text.h"

#include <pidx/query.h>

#define INLINED_MARK " (inlined)"

enum name_form {
	NAME_IN_TREE, /* with the address or line that the label goes by */
	NAME_PLAIN,   /* the function, or else the binary in brackets */
};

struct names {
	const struct pidx_report *report;
	enum name_form form;
	enum escape escape;
	struct bytes *known; /* by label */
	struct text raw, escaped;
	struct arena arena;
};

MUST struct pidx_error *names_init(struct names *names, const struct pidx_report *report,
				   enum name_form form, enum escape escape);
void names_deinit(struct names *names);
/* Empty when memory runs out, which names_check then reports. */
struct bytes names_make(struct names *names, uint32_t label);
/* Makes escaped text the name of a label. */
struct bytes names_keep(struct names *names, uint32_t label, struct bytes escaped);
/* Any other text. The result is terminated, and valid until the next call on `names`. */
struct bytes names_escape(struct names *names, const char *raw, enum escape escape);
/* Unescaped. The result lies in `room`. */
const char *label_text(struct pidx_label label, enum name_form form, struct text *room);

static inline MUST struct pidx_error *names_check(const struct names *names)
{
	return text_check(names->raw.failed ? &names->raw : &names->escaped);
}

static inline struct bytes names_get(struct names *names, uint32_t label)
{
	return names->known[label].data ? names->known[label] : names_make(names, label);
}

static inline void names_put(struct names *names, uint32_t label, struct text *out)
{
	struct bytes name = names_get(names, label);

	text_append(out, name.data, name.size);
}
