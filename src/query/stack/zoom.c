#include "query/stack/zoom.h"

#include "base/dict.h"

void zoom_deinit(struct zoom *zoom)
{
	vec_deinit(&zoom->wanted);
	vec_deinit(&zoom->of_label);
}

struct pidx_error *zoom_init(struct zoom *zoom, const struct legend *legend)
{
	SCOPED(strings_deinit) struct strings texts = { 0 };
	SCOPED_TEXT raw = { 0 }, escaped = { 0 };
	SCOPED(exact_names_deinit) struct exact_names names = { 0 };
	const char *next = legend->plan->query.zoom;
	uint32_t text;

	if (!next)
		return NULL;
	bool has_binaries = strstr(next, "  (");
	if (has_binaries)
		TRY(exact_names_init(&names, legend->index, legend->plan->query.demangle));
	for (const char *end = next; *end; next = end + 1) {
		end = strchrnul(next, ';');
		TRY(strings_add_bytes(&texts,
				      (struct bytes){ (const uint8_t *)next, (size_t)(end - next) },
				      &text));
		TRY(vec_push(&zoom->wanted, text));
	}
	for (uint32_t number = 0; number < legend_count(legend); number++) {
		struct pidx_label label = legend_describe(legend, number);

		raw.size = escaped.size = 0;
		label_put_plain(&label, &raw);
		text_escape(&escaped, text_string(&raw), ESCAPE_FOLDED);
		TRY(strings_add(&texts, text_string(&escaped), &text));
		struct label_texts own = { text, text, text };

		if (has_binaries && label.binary) {
			text_escape(&escaped,
				    text_set(&raw, "  (%s%s)", label.binary,
					     label.inlined ? ", inlined" : ""),
				    ESCAPE_FOLDED);
			TRY(strings_add(&texts, text_string(&escaped), &own.with_binary));
		}
		if (has_binaries && legend_exact_name(legend, &names, number, &raw)) {
			escaped.size = 0;
			text_escape(&escaped, text_string(&raw), ESCAPE_FOLDED);
			TRY(strings_add(&texts, text_string(&escaped), &own.exact));
		}
		TRY(vec_push(&zoom->of_label, own));
	}
	return text_check(raw.failed ? &raw : &escaped);
}
