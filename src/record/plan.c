#include "record/plan.h"

#include "base/parse.h"
#include "record/abilities.h"
#include "record/rate.h"

#define FREQUENCY "999" /* out of step with timers of whole milliseconds */
#define TRACING_RIGHTS                                                                             \
	"run as root, or have root set `sysctl kernel.perf_event_paranoid=-1` and let you read /sys/kernel/tracing"

#define ADD(plan, ...)                                                                             \
	vec_append(&(plan)->words, ((const char *[]){ __VA_ARGS__ }),                              \
		   COUNT_OF(((const char *[]){ __VA_ARGS__ })))

/* An event of which every hit is recorded. The more often it fires, the less stack it copies. */
static const struct traced {
	const char *name, *terms;
	enum ability needs;
	unsigned stack_bytes; /* 0 for no stack at all */
} traced[] = {
	{ "sched:sched_switch", "", CAN_SCHEDULER, 8192 },
	{ "sched:sched_waking", "", CAN_SCHEDULER, 8192 },
	{ "sched:sched_wakeup_new", "", CAN_SCHEDULER, 8192 },
	{ "context-switches", "period=1,name=context-switches", CAN_SWITCH_SAMPLES, 8192 },
	{ "raw_syscalls:sys_enter", "", CAN_SYSCALLS, 4096 },
	{ "raw_syscalls:sys_exit", "", CAN_SYSCALLS, 0 },
};

struct planner {
	const struct record_line *line;
	const struct record_options *options;
	struct abilities can;
	struct record_plan *plan;
};

void record_plan_deinit(struct record_plan *plan)
{
	arena_deinit(&plan->arena);
	vec_deinit(&plan->words);
	vec_deinit(&plan->warnings);
}

static bool is_given(const struct planner *p, const char *name)
{
	return record_line_find(p->line, name);
}

static bool is_called(const struct given_option *given, const char *name)
{
	return given->option.name && strcmp(given->option.name, name) == 0;
}

static struct pidx_error *find_abilities(struct planner *p)
{
	const struct given_option *graph = record_line_find(p->line, "call-graph");
	bool *wants = p->can.has;

	wants[CAN_BUILD_IDS] =
		record_line_knows(p->line, "buildid-mmap") && !is_given(p, "buildid-all");
	wants[CAN_KERNEL] = true;
	wants[CAN_CLOCK] = !is_given(p, "clockid");
	/* Tracepoints cannot have stacks from branch records. */
	wants[CAN_STACK_COPIES] = graph ? starts_with(graph->value, "lbr") : !is_given(p, "g");
	wants[CAN_LARGE_BUFFERS] = !is_given(p, "mmap-pages");
	wants[CAN_SWITCH_RECORDS] = wants[CAN_SCHEDULER] = p->options->wall;
	wants[CAN_SYSCALLS] = p->options->syscalls;
	p->can.skips_bpf_events = record_line_knows(p->line, "no-bpf-event");
	return abilities_find(&p->can);
}

static struct pidx_error *warn_if(struct planner *p, bool lacks, const char *warning)
{
	return lacks ? vec_push(&p->plan->warnings, warning) : NULL;
}

static struct pidx_error *add_warnings(struct planner *p)
{
	const bool *can = p->can.has, wall = p->options->wall;

	TRY(warn_if(
		p, p->can.records_nothing,
		"perf could not record even `true`; it needs root, or `sysctl kernel.perf_event_paranoid=2` or less"));
	TRY(warn_if(
		p, !can[CAN_KERNEL],
		"time in the kernel cannot be recorded; run as root, or have root set `sysctl kernel.perf_event_paranoid=1`"));
	TRY(warn_if(
		p, !can[CAN_BUILD_IDS] && !is_given(p, "buildid-all"),
		"build-ids will be taken after the run, so replace no binary during it; --buildid-mmap needs perf and Linux 5.12"));
	TRY(warn_if(
		p, !can[CAN_STACK_COPIES] && !is_given(p, "g") && !is_given(p, "call-graph"),
		"perf cannot copy stacks here, so code without frame pointers will lack its callers"));
	TRY(warn_if(
		p, wall && can[CAN_SWITCH_SAMPLES],
		"the tracepoints sched:* cannot be recorded, so waits will have no wakers; " TRACING_RIGHTS));
	TRY(warn_if(
		p, wall && !can[CAN_SCHEDULER] && !can[CAN_SWITCH_SAMPLES],
		"the tracepoints sched:* cannot be recorded, so waits will have no stacks and no wakers; " TRACING_RIGHTS));
	return warn_if(
		p, p->options->syscalls && !can[CAN_SYSCALLS],
		"the tracepoints raw_syscalls:* cannot be recorded, so there will be no system calls; " TRACING_RIGHTS);
}

/*
 * Stacks at each tracepoint can fill hundreds of MB a second, which perf packs sooner than it could
 * write them. With -z it takes no build-ids after the run, and cannot read a buffer backwards.
 */
static bool should_compress(const struct planner *p)
{
	const bool *can = p->can.has;

	return (can[CAN_SCHEDULER] || can[CAN_SWITCH_SAMPLES] || can[CAN_SYSCALLS]) &&
	       can[CAN_STACK_COPIES] && can[CAN_BUILD_IDS] &&
	       record_line_knows(p->line, "compression-level") &&
	       !is_given(p, "compression-level") && !is_given(p, "overwrite");
}

static struct pidx_error *add_defaults(struct planner *p)
{
	const bool *can = p->can.has;

	if (can[CAN_BUILD_IDS])
		TRY(ADD(p->plan, "--buildid-mmap"));
	if (can[CAN_CLOCK])
		TRY(ADD(p->plan, "-k", "monotonic"));
	if (can[CAN_LARGE_BUFFERS] || can[CAN_USER_BUFFERS]) {
		const char *size;

		TRY(arena_printf(&p->plan->arena, &size, "%s", p->can.buffer_size));
		TRY(ADD(p->plan, "-m", size));
	}
	if (!is_given(p, "g") && !is_given(p, "call-graph"))
		TRY(ADD(p->plan, "--call-graph", can[CAN_STACK_COPIES] ? "dwarf,16384" : "fp"));
	/* Newer kernels refuse such a user all stacks, unless only those of user space are asked
	 * for. */
	if (!can[CAN_KERNEL])
		TRY(ADD(p->plan, "--user-callchains"));
	if (should_compress(p))
		TRY(ADD(p->plan, "-z"));
	if (can[CAN_SWITCH_RECORDS])
		TRY(ADD(p->plan, "--switch-events", "--sample-cpu"));
	return NULL;
}

/* Leaves `term` empty if perf is to choose the rate. */
static struct pidx_error *spell_rate(const struct planner *p, struct text *term)
{
	const struct given_option *count = record_line_find(p->line, "count");
	const struct given_option *rate = count ? count : record_line_find(p->line, "freq");

	if (rate && !parse_decimal(bytes_of(rate->value), &(uint64_t){ 0 }))
		return error_usage("with --wall or --syscalls, -%c takes a number",
				   rate->option.letter);
	if (rate || !is_given(p, "event"))
		text_set(term, "%s=%s", count ? "period" : "freq", rate ? rate->value : FREQUENCY);
	return text_check(term);
}

static struct pidx_error *add_sampled(struct planner *p, const char *events, const char *term)
{
	SCOPED_TEXT text = { 0 };

	TRY(rate_put_in_events(events, term, &text));
	TRY(arena_printf(&p->plan->arena, &events, "%s", text_string(&text)));
	return ADD(p->plan, "-e", events);
}

/* With `traces`, a rate goes into the events: see rate.h. */
static struct pidx_error *add_given(struct planner *p, bool traces)
{
	SCOPED_TEXT term = { 0 };

	if (traces)
		TRY(spell_rate(p, &term));
	if (traces && !is_given(p, "event"))
		TRY(add_sampled(p, "cpu-clock", text_string(&term)));
	else if (!is_given(p, "event") && !is_given(p, "freq") && !is_given(p, "count"))
		TRY(ADD(p->plan, "-F", FREQUENCY));
	vec_each(given, &p->line->given) {
		if (term.size && is_called(given, "event"))
			TRY(add_sampled(p, given->value, text_string(&term)));
		else if (!term.size || !(is_called(given, "freq") || is_called(given, "count")))
			TRY(given_option_spell(given, &p->plan->arena, &p->plan->words));
	}
	return NULL;
}

static bool user_records(const struct planner *p, const char *event)
{
	vec_each(given, &p->line->given) {
		const char *found = is_called(given, "event") ? strstr(given->value, event) : NULL;

		if (found && strchr(",/:}", found[strlen(event)]))
			return true;
	}
	return false;
}

static struct pidx_error *add_traced(struct planner *p, const struct traced *event)
{
	SCOPED_TEXT terms = { 0 };
	const char *word = event->name;

	text_puts(&terms, event->terms);
	if (!event->stack_bytes)
		text_puts(&terms, "call-graph=no");
	else if (p->can.has[CAN_STACK_COPIES])
		text_printf(&terms, "%scall-graph=dwarf,stack-size=%u", terms.size ? "," : "",
			    event->stack_bytes);
	TRY(text_check(&terms));
	if (terms.size)
		TRY(arena_printf(&p->plan->arena, &word, "%s/%s/", word, text_string(&terms)));
	return ADD(p->plan, "-e", word);
}

struct pidx_error *record_plan_make(const struct record_line *line, const struct request *request,
				    struct record_plan *plan)
{
	struct planner p = { line, &request->record, .plan = plan };

	TRY(find_abilities(&p));
	TRY(add_warnings(&p));
	TRY(add_defaults(&p));
	TRY(add_given(&p, request->record.wall || request->record.syscalls));
	for (const struct traced *event = traced; event != traced + COUNT_OF(traced); event++)
		if (p.can.has[event->needs] && !user_records(&p, event->name))
			TRY(add_traced(&p, event));
	if (request->record.pids)
		TRY(ADD(plan, "-p", request->record.pids));
	/* Always, since perf otherwise writes to standard output if that is a pipe. */
	TRY(ADD(plan, "-o", request->output));
	if (line->command.count)
		TRY(ADD(plan, "--"));
	return vec_append(&plan->words, line->command.at, line->command.count);
}
