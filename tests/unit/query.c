#include "unit.h"

#include "base/text.h"
#include "query/plan.h"

static unsigned windows_holding(const struct plan *plan, struct span recording, uint64_t time)
{
	unsigned count = 0;

	vec_each(window, &plan->windows) {
		struct span span = time_window_span(window, recording);

		count += time >= span.first && time <= span.last;
	}
	return count;
}

PROPERTY(neighbouring_windows_share_out_every_time, 100)
{
	struct span recording = { BELOW(1ULL << 50), 0 };
	SCOPED(plan_deinit) struct plan plan = { 0 };
	SCOPED_TEXT text = { 0 };
	unsigned cut = 1 + (unsigned)BELOW(98);

	recording.last = recording.first + BELOW(300);
	if (BELOW(3) == 0)
		text_set(&text, "25%%,25%%/2,25%%/3 25%%/4");
	else if (BELOW(2))
		text_set(&text, "0%%-%u%%,%u%%-100%%", cut, cut);
	else
		text_set(&text, ",+%uns +0.%03uus, +1ms +0.001s,", cut, cut);
	ok(plan_parse_times(&plan, text_string(&text)));
	for (uint64_t time = recording.first; time <= recording.last; time++)
		assert_int_equal(windows_holding(&plan, recording, time), 1);
}

PROPERTY(any_text_is_taken_or_refused_as_wrong_usage, 2000)
{
	static const char *const pieces[] = { "1",  "50", ".",	   ",",	  " ",	   "%",
					      "-",  "/",  "+",	   "s",	  "ms",	   ":",
					      "0x", "ff", "graph", "sym", "caller" };
	struct pidx_query query = { .view = PIDX_VIEW_CALLGRAPH };
	const char **targets[] = { &query.sort, &query.callgraph, &query.filters[PIDX_FILTER_TIME],
				   &query.filters[PIDX_FILTER_IP],
				   &query.filters[PIDX_FILTER_CPU] };
	SCOPED_TEXT text = { 0 };

	for (uint64_t left = BELOW(7); left; left--)
		text_puts(&text, pieces[BELOW(COUNT_OF(pieces))]);
	*targets[BELOW(COUNT_OF(targets))] = text_string(&text);
	struct pidx_error *error = pidx_query_check(&query);

	assert_true(!error || (pidx_error_kind(error) == PIDX_USAGE &&
			       starts_with(pidx_error_message(error), "--")));
	pidx_error_free(error);
}

TEST(a_list_holds_names_with_commas)
{
	assert_true(list_holds("a,cpu/event=1,umask=2/,b", bytes_of("cpu/event=1,umask=2/")));
	assert_true(list_holds("a, demo worker", bytes_of("demo worker")));
	assert_false(list_holds("demo worker", bytes_of("worker")));
	assert_false(list_holds("demo worker", bytes_of("demo")));
}
