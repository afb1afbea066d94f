#include "options/table.h"

#include "output/format_list.h"

/*
 * An entry is: its names, what its value is called, who takes it, its help, and then one of the
 * actions below with whatever else struct option_entry allows.
 */
// clang-format off
#define MEMBER(name) { offsetof(struct request, name), sizeof(((struct request *)0)->name) }
/* Does not compile unless the member has that type. */
#define TYPED(type, name) \
	{ offsetof(struct request, name), _Generic(((struct request *)0)->name, type: sizeof(type)) }

#define IGNORED .action = ACTION_NONE
#define SET(name, value) .action = ACTION_SET, .member = MEMBER(name), .constant = (value)
#define FLAG(name) .action = ACTION_SET, .member = TYPED(bool, name), .constant = true
#define TEXT(name) .action = ACTION_TEXT, .member = TYPED(const char *, name)
#define JOIN(name, between) \
	.action = ACTION_JOIN, .member = TYPED(const char *, name), .separator = (between)
#define LIST(name) JOIN(name, ",")
#define CONJOIN(name) .action = ACTION_CONJOIN, .member = TYPED(const char *, name)
#define APPEND(name) .action = ACTION_APPEND, .member = TYPED(vec_string, name)
#define NUMBER(name, from, to) \
	.action = ACTION_NUMBER, .member = MEMBER(name), .least = (from), .most = (to)
#define PERCENT(name, to) .action = ACTION_PERCENT, .member = TYPED(double, name), .most = (to)
#define CHOICE(name, ...) .action = ACTION_CHOICE, .member = MEMBER(name), \
	.choices = (const struct option_choice[]){ __VA_ARGS__, { 0 } }
#define FORMAT_CHOICE(NAME, name, spelling) { spelling, PIDX_FORMAT_##NAME },
#define FORMAT(list) .action = ACTION_CHOICE, .member = MEMBER(style.format), \
	.choices = (const struct option_choice[]){ list(FORMAT_CHOICE) { 0 } }
#define CALL(function) .action = ACTION_CALL, .call = (function)

#define MARK(name) .mark = TYPED(bool, name)
#define VIEW(name, its_traits) .view = PIDX_VIEW_##name, .traits = IS_VIEW | (its_traits)
#define ROWS(name) .rows = PIDX_ROWS_##name
#define FILTER(name) LIST(query.filters[PIDX_FILTER_##name])
// clang-format on

enum {
	QUERIES = FOR_PQUERY | FOR_HTTP,
	BUILDERS = FOR_BUILD | FOR_PQUERY | FOR_PVIEW,
	READERS = FOR_INFO | FOR_HEALTH | FOR_VERIFY,
	PROGRAMS = FOR_PIDX | FOR_PQUERY | FOR_PVIEW,
	COMMANDS = PROGRAMS | FOR_BUILD | READERS | FOR_CACHE | FOR_RECORD,
	NEIGHBOURS = VIEW_HAS_ROWS | VIEW_IS_JUDGED | VIEW_TAKES_GRAPH
};

static struct pidx_error *take_timeline(struct request *request, const char *value)
{
	if (value)
		request->query.sort = strcmp(value, "thread") == 0     ? "comm,tid"
				      : strcmp(value, "function") == 0 ? "symbol"
								       : value;
	return NULL;
}

// clang-format off
static const struct option_entry input[] = {
	{ "-i --input", "FILE", FOR_PQUERY,
	  "a recording or an index (default perf.data); several are added together",
	  APPEND(inputs) },
	{ "-i --input", "FILE", FOR_PVIEW, "a recording or an index (default perf.data)",
	  APPEND(inputs) },
	{ "-i --input", "FILE", FOR_BUILD | READERS, "the same as naming it", APPEND(inputs) },
	{ "--diff", "BASE", FOR_PVIEW, "a recording or an index to compare with", TEXT(base) },
};

/* One that is given twice selects what either would. */
static const struct option_entry filters[] = {
	{ "--pid", "N[-N]", QUERIES, "processes", FILTER(PID), .completion = "values pid" },
	{ "--tid", "N[-N]", QUERIES, "threads", FILTER(TID), .completion = "values tid" },
	{ "-c --comm --comms", "NAME", QUERIES, "threads by name",
	  FILTER(COMM), .completion = "values comm" },
	{ "-C --cpu", "N[-N]", QUERIES, "processors", FILTER(CPU), .completion = "values cpu" },
	{ "-e --event", "NAME", QUERIES, "events", FILTER(EVENT), .completion = "events" },
	{ "-d --dso --dsos", "NAME", QUERIES, "the sampled binary",
	  FILTER(DSO), .completion = "values dso" },
	{ "-S --symbol --symbols", "FN", QUERIES, "the sampled function",
	  FILTER(SYMBOL), .completion = "values symbol" },
	{ "--focus", "RE", QUERIES, "stacks with a function that matches", FILTER(FOCUS) },
	{ "--ignore", "RE", QUERIES, "stacks without one", FILTER(IGNORE) },
	{ "--time", "WINDOW", QUERIES, "12.5,14 as perf prints times; +1.5s,+2min; 10%-30%; 10%/2",
	  JOIN(query.filters[PIDX_FILTER_TIME], " ") },
	{ "--ip", "[DSO:]ADDR[-ADDR]", QUERIES,
	  "a run-time address, or with DSO the address in that file", FILTER(IP) },
	{ "--where", "EXPR", QUERIES, "by any fields: ret < 0 && comm ~ \"redis*\"",
	  CONJOIN(query.where), .completion = "expression" },
	{ "--user", NULL, QUERIES, "samples in user space", FILTER(MODE), .implied = "user" },
	{ "--kernel", NULL, QUERIES, "samples in the kernel", FILTER(MODE), .implied = "kernel" },
};

static const struct option_entry rows[] = {
	{ "--off-cpu", NULL, QUERIES, "the time that threads did not run, by where they stopped",
	  ROWS(OFF_CPU) },
	{ "--wall", NULL, QUERIES, "that and the time that they ran: their whole lifetimes",
	  ROWS(WALL) },
	{ "--wakers", NULL, QUERIES, "after each wait's stack, -- and the stack that ended it",
	  FLAG(query.wakers) },
	{ "--critical-path", "TID", QUERIES,
	  "a thread's lifetime, with what held up each wait; also by name (default: the first)",
	  TEXT(query.critical_path), .form = VALUE_ATTACHED, .implied = "" },
	{ "--latency", NULL, QUERIES, "samples weighted by 1 / the number of running threads",
	  ROWS(LATENCY) },
	{ "--syscalls", NULL, QUERIES, "each system call, from its entry to its exit", ROWS(SYSCALLS) },
	{ "--span", "ENTER,EXIT", QUERIES, "each pair of those events in a thread",
	  TEXT(query.span), ROWS(SPAN), .completion = "events" },
	{ "-b --branches --branch-stack", NULL, QUERIES, "each branch record of perf record -b",
	  ROWS(BRANCHES) },
};

static const struct option_entry views[] = {
	{ "--top-symbols", NULL, QUERIES, "functions by self weight (the default)",
	  VIEW(TABLE, VIEW_HAS_ROWS | VIEW_IS_FLAT | VIEW_IS_JUDGED) },
	{ "-s --sort", "KEYS", QUERIES,
	  "rows by any of: comm pid tid cpu dso symbol addr srcline srcfile time host, or other fields",
	  TEXT(query.sort), .completion = "fields" },
	{ "--children", NULL, QUERIES, "total beside self; with -g, as perf report shows it",
	  FLAG(query.children) },
	{ "--no-children", NULL, QUERIES, NULL, SET(query.children, false) },
	{ "-g --callgraph --call-graph", "SPEC", QUERIES,
	  "a tree under each row; perf's SPEC, by default fractal,0.5,callee,function",
	  TEXT(query.callgraph), .form = VALUE_MAY_FOLLOW,
	  VIEW(CALLGRAPH, VIEW_HAS_ROWS | VIEW_IS_JUDGED) },
	{ "--tree", NULL, QUERIES, "one tree from the roots",
	  VIEW(TREE, VIEW_TAKES_GRAPH | VIEW_IS_JUDGED) },
	{ "--callers", "FN", QUERIES, "who calls that function",
	  TEXT(query.function), VIEW(CALLERS, NEIGHBOURS), .completion = "function --children" },
	{ "--callees", "FN", QUERIES, "what it calls",
	  TEXT(query.function), VIEW(CALLEES, NEIGHBOURS), .completion = "function --children" },
	{ "--timeline", "FIELD", QUERIES, "weight over time, by thread, function or any field",
	  CALL(take_timeline), .form = VALUE_MAY_FOLLOW,
	  VIEW(TIMELINE, VIEW_HAS_ROWS | VIEW_IS_FLAT), .completion = "fields thread function" },
	{ "--histogram", "FIELD", QUERIES, "the distribution of a numeric field",
	  TEXT(query.histogram), VIEW(HISTOGRAM, 0), .completion = "numbers" },
	{ "--list-fields", NULL, QUERIES, "the fields of the samples, with their types and events",
	  VIEW(FIELDS, 0) },
	{ "--annotate", "FN", QUERIES, "weight for each source line and instruction",
	  TEXT(query.function), VIEW(ANNOTATE, 0), .completion = "function" },
	{ "--samples", NULL, QUERIES, "each sample, as perf script prints it", VIEW(SAMPLES, 0) },
	{ "--folded", NULL, QUERIES, "a line for each stack", VIEW(FOLDED, 0) },
	{ "--flamegraph", NULL, QUERIES, "an SVG file", VIEW(FLAMEGRAPH, VIEW_MAKES_FILE) },
	{ "--export", NULL, FOR_PQUERY, "a file for that viewer; or the branches of one --dso, for PGO or BOLT",
	  FORMAT(EXPORT_FORMATS),
	  VIEW(EXPORT, VIEW_MAKES_FILE) },
};

static const struct option_entry comparing[] = {
	{ "--diff", "BASE", FOR_PQUERY, "changes from BASE, in a table, --folded or --flamegraph",
	  TEXT(base) },
	{ "--diff", NULL, FOR_HTTP, "changes from the base that pview was started with",
	  FLAG(compares) },
	{ "--diff-by", NULL, QUERIES, "share compares runs of unequal length, in points",
	  CHOICE(query.diff_by, { "weight", PIDX_DIFF_BY_WEIGHT }, { "share", PIDX_DIFF_BY_SHARE }) },
	{ "--fail-above", "PCT", FOR_PQUERY, "exit with 1 if the total or a row has grown by more",
	  PERCENT(fail_above, 1000000), MARK(has_fail_above) },
};

static const struct option_entry stacks[] = {
	{ "-G --inverted", NULL, QUERIES, "turn a tree or a flame graph around",
	  FLAG(query.inverted) },
	{ "--zoom", "COMM;ROOT;...", QUERIES, "only that part of a flame graph", TEXT(query.zoom) },
	{ "--show", "RE", QUERIES, "keep only the frames of functions that match",
	  LIST(query.show) },
	{ "--hide", "RE", QUERIES, "drop those frames; their weight goes to their callers",
	  LIST(query.hide) },
	{ "--show-dso", "NAME", QUERIES, "keep only the frames of those binaries, and of --show",
	  LIST(query.show_dso), .completion = "values dso" },
	{ "--hide-dso", "NAME", QUERIES, "drop the frames of those binaries",
	  LIST(query.hide_dso), .completion = "values dso" },
	{ "--merge-recursive", NULL, QUERIES, "one frame for a function that calls itself",
	  CHOICE(query.merge, { "direct", PIDX_MERGE_DIRECT }, { "indirect", PIDX_MERGE_INDIRECT }),
	  .form = VALUE_ATTACHED, .implied = "direct" },
	{ "--inline", NULL, QUERIES, "inlined frames in tables too",
	  SET(query.inlining, PIDX_INLINE_EVERYWHERE) },
	{ "--no-inline", NULL, QUERIES, "not even in stacks",
	  SET(query.inlining, PIDX_INLINE_NOWHERE) },
	{ "--max-stack", "N", QUERIES, "only that many frames from the leaf",
	  NUMBER(query.max_stack, 1, UINT32_MAX) },
	{ "--demangle", NULL, QUERIES, "names without parameters (the default), whole, or mangled",
	  CHOICE(query.demangle, { "short", PIDX_DEMANGLE_SHORT }, { "full", PIDX_DEMANGLE_FULL },
		 { "none", PIDX_DEMANGLE_NONE }),
	  .form = VALUE_MAY_FOLLOW, .implied = "short" },
	{ "--no-demangle", NULL, QUERIES, NULL, SET(query.demangle, PIDX_DEMANGLE_NONE) },
};

static const struct option_entry measures[] = {
	{ "--weight", "FIELD", QUERIES, "what is added up: period, samples or a numeric field",
	  TEXT(query.weight), .completion = "numbers period samples" },
	{ "--stats", "FIELD", QUERIES, "its count, sum, min, mean, p50, p90, p99 and max in each row",
	  TEXT(query.stats), .completion = "numbers" },
	{ "--group", NULL, QUERIES, "one table, with a column for each event", FLAG(query.group) },
	{ "--ratio", "A/B", QUERIES, "the same with a quotient, such as instructions/cycles",
	  LIST(query.ratio), .completion = "ratio" },
	{ "--percentage", NULL, QUERIES, "of what is selected, or of the whole recording",
	  CHOICE(query.absolute, { "relative", false }, { "absolute", true }) },
	{ "--limit", "N", QUERIES, "the most rows; 0 shows all on a terminal too",
	  NUMBER(query.limit, 0, UINT32_MAX), MARK(has_limit) },
	{ "--percent-limit", "P", QUERIES, "leave out what is below that share",
	  PERCENT(query.percent_limit, 100), MARK(has_percent_limit) },
	{ "--order-by", "[-]COLUMN", QUERIES, "order a table by that column, or in reverse",
	  TEXT(query.order_by) },
	{ "--search", "TEXT", QUERIES,
	  "only the rows that match; in a flame graph or a timeline, mark and weigh the matches",
	  TEXT(query.search) },
	{ "--buckets", "N", QUERIES, "the most steps of a timeline or a histogram",
	  NUMBER(query.buckets, 1, 10000) },
	{ "--time-quantum", "TIME", QUERIES,
	  "the step of the key time (default 100ms), or of a timeline", TEXT(query.time_quantum) },
	{ "--estimate", NULL, FOR_HTTP, "allow a flame graph from some of the samples",
	  FLAG(estimates) },
	{ "--explorer", NULL, FOR_HTTP, "add exact and short names, and cells as text",
	  FLAG(style.for_explorer) },
};

static const struct option_entry output[] = {
	{ "--format", NULL, FOR_PQUERY, "text by default",
	  FORMAT(REPORT_FORMATS), MARK(has_format) },
	{ "--format", NULL, FOR_INFO | FOR_HEALTH, "text by default",
	  CHOICE(style.format, { "text", PIDX_FORMAT_TEXT }, { "json", PIDX_FORMAT_JSON }) },
	{ "-F --fields", "FIELDS", QUERIES,
	  "the columns of a table or of --samples, as in perf; +FIELD adds, -FIELD takes away",
	  JOIN(style.fields, "\n"), .completion = "fields" },
	{ "--show-total-period", NULL, FOR_PQUERY, NULL, JOIN(style.fields, "\n"), .implied = "+period" },
	{ "--hide-call-graph", NULL, FOR_PQUERY, "--samples without their stacks; -G does that too",
	  FLAG(style.no_stacks) },
	{ "-t --field-separator", "SEP", FOR_PQUERY, "between the cells of a table, without padding",
	  TEXT(style.separator) },
	{ "-q --quiet", NULL, FOR_PQUERY, "no headings", FLAG(style.quiet) },
	{ "--ns", NULL, FOR_PQUERY, "times to the nanosecond", FLAG(style.nanoseconds) },
	{ "--header", NULL, FOR_PQUERY, "begin with the recording's header", FLAG(style.header) },
	{ "-o --output", "FILE", FOR_PQUERY, "write there", TEXT(output) },
	{ "-o --output", "INDEX", FOR_BUILD, "where to write the index", TEXT(output) },
	{ "-q --quiet", NULL, FOR_BUILD, "no progress bar and no summary", FLAG(quiet) },
	{ "--no-hints", NULL, FOR_BUILD, NULL, FLAG(no_hints) },
	{ "--no-pager --stdio", NULL, FOR_PQUERY, "do not use $PAGER", FLAG(no_pager) },
	{ "--stdio-color", NULL, FOR_PQUERY, "colour in text; auto is only on a terminal",
	  CHOICE(colouring, { "auto", COLOUR_AUTO }, { "always", COLOUR_ALWAYS },
		 { "never", COLOUR_NEVER }),
	  .form = VALUE_MAY_FOLLOW, .implied = "always" },
	/* perf needs these to show the samples, and to read a recording of another user. */
	{ "-n --show-nr-samples", NULL, FOR_PQUERY, NULL, IGNORED },
	{ "-f --force", NULL, BUILDERS | READERS, NULL, IGNORED },
	{ "--tui", NULL, FOR_PQUERY | FOR_PVIEW, "explore in the terminal", FLAG(tui) },
	{ "--port", "N", FOR_PVIEW, "on 127.0.0.1; any free one by default",
	  NUMBER(port, 0, UINT16_MAX) },
	{ "--no-browser", NULL, FOR_PVIEW, "only print the URL", FLAG(no_browser) },
};

static const struct option_entry building[] = {
	{ "--symfs", "DIR", BUILDERS, "the origin's root; nothing else of this machine is used",
	  TEXT(build.values.symfs), MARK(build.given) },
	{ "--symbol-path", "PATH", BUILDERS,
	  "a folder of binaries, debug files or JIT maps, or a tarball of perf archive; repeatable",
	  APPEND(build.symbol_paths), MARK(build.given) },
	{ "--kallsyms", "FILE", BUILDERS, "a copy of the origin's /proc/kallsyms",
	  TEXT(build.values.kallsyms), MARK(build.given) },
	{ "-k --vmlinux", "FILE", BUILDERS, "the origin's kernel image",
	  TEXT(build.values.vmlinux), MARK(build.given) },
	{ "--buildid-dir", "DIR", BUILDERS, "perf's build-id cache (default ~/.debug)",
	  TEXT(build.values.buildid_dir), MARK(build.given) },
	{ "--map-adjust --map-adjustment", "SPEC", BUILDERS,
	  "OBJECT@START,LENGTH[,OFFSET[,PID]]: memory that holds a copy of a file; "
	  "or @FILE with one a line; repeatable",
	  APPEND(build.adjustments), MARK(build.given) },
	{ "--debuginfod", NULL, BUILDERS, "fetch missing files from $DEBUGINFOD_URLS",
	  FLAG(build.values.debuginfod), MARK(build.given) },
	{ "--no-branches", NULL, BUILDERS, "skip the branch records of perf record -b",
	  FLAG(build.values.no_branches), MARK(build.given) },
	{ "--no-lines", NULL, BUILDERS, "skip source lines and inlined frames",
	  FLAG(build.values.no_lines), MARK(build.given) },
	{ "--unwinder", NULL, BUILDERS, "for copies of the stack; libunwind is a second opinion",
	  CHOICE(build.values.unwinder, { "rules", PIDX_UNWINDER_RULES },
		 { "libunwind", PIDX_UNWINDER_LIBUNWIND }),
	  MARK(build.given) },
	{ "--no-cache", NULL, BUILDERS, "neither read nor fill the symbol cache",
	  FLAG(build.values.no_cache) },
};

static const struct option_entry recording[] = {
	{ "--wall", NULL, FOR_RECORD, "also waits, and who ended them", FLAG(record.wall) },
	{ "--syscalls", NULL, FOR_RECORD, "also each system call", FLAG(record.syscalls) },
	{ "-p --pid", "PID", FOR_RECORD, "a running process, until Ctrl-C or the end of COMMAND",
	  LIST(record.pids) },
	{ "-o --output", "FILE", FOR_RECORD, "where to write the recording (default perf.data)",
	  TEXT(output) },
};

static const struct option_entry other[] = {
	{ "--source-dir", "DIR", FOR_PQUERY | FOR_PVIEW,
	  "where sources have moved to, or OLD=NEW; repeatable", LIST(query.source_dirs) },
	{ "-j --jobs", "N", BUILDERS, "threads (default: one per CPU)", NUMBER(query.jobs, 1, 4096) },
	{ "-h --help", NULL, COMMANDS, "print the help", SET(errand, ERRAND_HELP) },
	{ "--version", NULL, PROGRAMS, "print the version", SET(errand, ERRAND_VERSION) },
	/* For the manual pages and completion. */
	{ "--no-renewal", NULL, FOR_PQUERY, NULL, FLAG(keeps_old_index) },
	{ "--option-table", NULL, PROGRAMS, NULL, SET(errand, ERRAND_LIST_OPTIONS) },
};

#define SECTION(title, entries) { title, entries, COUNT_OF(entries) }
// clang-format on

static const struct option_section sections[] = {
	SECTION("Input", input),
	SECTION("Filters, which combine; all but --where take lists", filters),
	SECTION("Rows, in place of the samples", rows),
	SECTION("Views", views),
	SECTION("Weights and rows", measures),
	SECTION("Stacks and names", stacks),
	SECTION("Comparing", comparing),
	SECTION("Output", output),
	SECTION("For pidx build, which runs unless the index was built with the same", building),
	SECTION("Recording", recording),
	SECTION("Other", other),
};

const struct option_entry *option_next(struct option_walk *walk)
{
	if (!walk->section)
		walk->section = sections;
	for (; walk->section != sections + COUNT_OF(sections); walk->section++, walk->next = 0) {
		while (walk->next < walk->section->count) {
			const struct option_entry *entry = &walk->section->entries[walk->next++];

			if (entry->users & walk->user)
				return entry;
		}
	}
	return NULL;
}
