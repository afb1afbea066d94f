/* The forms of --time. */
#include "query/plan.h"

#include <math.h>

/* Seconds as perf prints them, or a length of time after a plus sign. */
static bool parse_bound(struct bytes text, struct time_bound *bound)
{
	*bound = (struct time_bound){ .kind = TIME_OPEN };
	if (!text.size)
		return true;
	bound->kind = text.data[0] == '+' ? TIME_FROM_START : TIME_ABSOLUTE;
	if (bound->kind == TIME_FROM_START)
		text = (struct bytes){ text.data + 1, text.size - 1 };
	return parse_duration(text, &bound->nanoseconds);
}

/* START,STOP, either of which may be left out. */
static bool parse_bounds(struct bytes text, struct time_window *window)
{
	struct bytes from;

	parse_field(&text, ',', &from);
	if (!parse_bound(from, &window->from) || !parse_bound(bytes_trim(text), &window->to))
		return false;
	return window->from.kind != window->to.kind ||
	       window->from.nanoseconds <= window->to.nanoseconds;
}

/* 10%-30%, or 10%/2 for the second tenth, or 10% for the first. */
static bool parse_shares(struct bytes text, struct time_window *window)
{
	bool range = memchr(text.data, '-', text.size);
	struct bytes first;
	double from = 0, to = 0;
	uint64_t slice = 1;

	parse_field(&text, range ? '-' : '/', &first);
	if (!parse_percent(first, &from) || (range ? !parse_percent(bytes_trim(text), &to)
						   : text.data && !parse_decimal(text, &slice)))
		return false;
	if (!range) {
		to = from * (double)slice;
		from = from * (double)(slice - 1);
	}
	window->from = (struct time_bound){ .kind = TIME_SHARE, .share = from / 100 };
	window->to = (struct time_bound){ .kind = TIME_SHARE, .share = to / 100 };
	return slice && from < to && to <= 100 + 1e-9;
}

/* Windows in seconds have spaces between them. A space beside a comma is not such a space. */
static struct bytes next_window(struct bytes *rest)
{
	struct bytes word = parse_word(rest), next = *rest;

	while (rest->size && (word.data[word.size - 1] == ',' || rest->data[0] == ',')) {
		struct bytes more = parse_word(&next);

		if (memchr(word.data, ',', word.size) && memchr(more.data, ',', more.size))
			break;
		word.size = (size_t)(more.data + more.size - word.data);
		*rest = next;
	}
	return word;
}

struct pidx_error *plan_parse_times(struct plan *plan, const char *text)
{
	struct bytes rest = bytes_trim(bytes_of(text));

	do {
		struct bytes word = next_window(&rest), part = word;
		bool shares = memchr(word.data, '%', word.size);
		struct time_window window;

		do {
			if (shares)
				parse_field(&word, ',', &part);
			if (!part.size ||
			    !(shares ? parse_shares(part, &window) : parse_bounds(part, &window)))
				return error_usage(
					"'%.*s' is not a window such as 12.5,14 or +1.5s,+2s or 10%%-30%% or 10%%/2",
					BYTES_ARGUMENTS(part));
			TRY(vec_push(&plan->windows, window));
		} while (shares && word.data);
	} while (rest.size);
	return NULL;
}

static uint64_t place(const struct time_bound *bound, struct span recording)
{
	if (bound->kind == TIME_SHARE)
		return recording.first + (uint64_t)roundl((long double)bound->share *
							  (recording.last - recording.first));
	return add_saturating(bound->kind == TIME_FROM_START ? recording.first : 0,
			      bound->nanoseconds);
}

/* An absolute end is part of the window, as in perf. The others are not, so that windows can tile.
 */
struct span time_window_span(const struct time_window *window, struct span recording)
{
	struct span span = { place(&window->from, recording), place(&window->to, recording) };

	if (window->to.kind == TIME_OPEN ||
	    (window->to.kind == TIME_SHARE && window->to.share > 1 - 1e-12))
		span.last = UINT64_MAX;
	else if (window->to.kind != TIME_ABSOLUTE)
		span = span.last ? (struct span){ span.first, span.last - 1 }
				 : (struct span){ 1, 0 };
	span.last = span.last < PIDX_NO_TIME ? span.last : PIDX_NO_TIME - 1;
	return span;
}
