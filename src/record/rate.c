#include "record/rate.h"

static const char modifiers[] = "ukhIGHpPSDWebR";

/* Commas between slashes separate the terms of one event. */
static size_t event_length(const char *events)
{
	bool in_terms = false;
	size_t length = 0;

	for (; events[length] && (in_terms || events[length] != ','); length++)
		in_terms ^= events[length] == '/';
	return length;
}

static void put_event(const char *event, const char *term, struct text *out)
{
	int name = (int)strcspn(event, ":/");
	const char *rest = event + name + (event[name] != 0);

	if (event[name] == '/') /* a rate of its own comes later, and wins */
		text_printf(out, "%.*s/%s%s%s", name, event, term, *rest == '/' ? "" : ",", rest);
	else if (!*rest)
		text_printf(out, "%s/%s,name=%s/", event, term, event);
	else if (!rest[strspn(rest, modifiers)])
		text_printf(out, "%.*s/%s,name='%s'/%s", name, event, term, event, rest);
	else /* a tracepoint or a breakpoint, of which each hit is recorded */
		text_puts(out, event);
}

struct pidx_error *rate_put_in_events(const char *events, const char *term, struct text *out)
{
	SCOPED_TEXT event = { 0 };

	if (strchr(events, '{'))
		return error_usage(
			"-F and -c would thin out the tracepoints too; write the rate into the group, as in {cycles/%s/,instructions}",
			term);
	for (size_t length; *events; events += length + (events[length] != 0)) {
		length = event_length(events);
		put_event(text_set(&event, "%.*s", (int)length, events), term, out);
		text_puts(out, events[length] ? "," : "");
	}
	TRY(text_check(&event));
	return text_check(out);
}
