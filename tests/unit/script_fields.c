#include "unit.h"

#include "output/script/fields.h"

static const char *const prefixes[SCRIPT_TYPES] = {
	[SCRIPT_HARDWARE] = "hw:", [SCRIPT_SOFTWARE] = "sw:",	   [SCRIPT_TRACEPOINT] = "trace:",
	[SCRIPT_RAW] = "raw:",	   [SCRIPT_BREAKPOINT] = "break:", [SCRIPT_OTHER] = "other:"
};

/* Appends one -F, and applies it to the model word by word. */
static void add_list(uint64_t *random, bool model[SCRIPT_TYPES][SCRIPT_FIELDS], struct text *typed)
{
	size_t only = BELOW(2) ? SCRIPT_TYPES : (size_t)BELOW(SCRIPT_TYPES);
	bool amends = BELOW(2);

	text_puts(typed, only < SCRIPT_TYPES ? prefixes[only] : "");
	for (size_t i = 0, count = 1 + (size_t)BELOW(6); i < count; i++) {
		enum script_field field = (enum script_field)BELOW(SCRIPT_FIELDS);
		bool adds = !amends || BELOW(2);

		if (field == SCRIPT_TRACE && only < SCRIPT_TYPES && only != SCRIPT_TRACEPOINT)
			field = SCRIPT_COMM;
		text_printf(typed, "%s%s%s", i ? "," : "",
			    !amends ? ""
			    : adds  ? "+"
				    : "-",
			    script_field_name(field));
		for (size_t type = 0; type < SCRIPT_TYPES; type++) {
			if (only < SCRIPT_TYPES && only != type)
				continue;
			if (!amends && !i)
				memset(model[type], 0, sizeof(model[type]));
			model[type][field] =
				adds && (field != SCRIPT_TRACE || type == SCRIPT_TRACEPOINT);
		}
	}
}

PROPERTY(lists_of_fields_apply_in_turn, 2000)
{
	bool model[SCRIPT_TYPES][SCRIPT_FIELDS];
	struct script_choice choice;
	SCOPED_TEXT typed = { 0 };

	ok(script_choose(NULL, &choice));
	for (size_t type = 0; type < SCRIPT_TYPES; type++)
		for (size_t field = 0; field < SCRIPT_FIELDS; field++)
			model[type][field] = choice.of_type[type].fields >> field & 1;
	for (uint64_t left = 1 + BELOW(4); left; left--) {
		add_list(random, model, &typed);
		text_puts(&typed, left > 1 ? "\n" : "");
	}
	ok(script_choose(text_string(&typed), &choice));
	for (size_t type = 0; type < SCRIPT_TYPES; type++)
		for (size_t field = 0; field < SCRIPT_FIELDS; field++)
			assert_int_equal(model[type][field],
					 choice.of_type[type].fields >> field & 1);
}
