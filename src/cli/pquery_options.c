#include "base/parse.h"
#include "cli/pquery.h"

#include <float.h>

static const char help[] =
	"pquery answers questions about a perf recording from its index, which it builds if need be.\n"
	"\n"
	"  pquery [-i INDEX | -i perf.data]... [FILTER]... [VIEW] [OPTION]...\n"
	"\n"
	"Several -i are added together. Filters combine, and take lists:\n"
	"  --pid N  --tid N  -c, --comm NAME  -C, --cpu N[-N]  -e, --event NAME  --user  --kernel\n"
	"  -d, --dso NAME  -S, --symbol FN  where the sample was\n"
	"  --focus RE  --ignore RE          anywhere in the stack\n"
	"  --time WINDOW                    12.5,14 as perf prints times; +1.5s,+2s; 10%-30%; 10%/2\n"
	"  --ip [DSO:]ADDR[-ADDR]           a run-time address, or with DSO the address in that file\n"
	"\n"
	"Views:\n"
	"  --top-symbols                    functions by self weight (the default)\n"
	"  -s, --sort KEYS                  comm pid tid cpu dso symbol addr srcline srcfile time host\n"
	"  --children                       total beside self\n"
	"  -g, --callgraph[=SPEC]           a tree under each row; perf's SPEC, by default\n"
	"                                   fractal,0.5,callee,function\n"
	"  --tree [-G, --inverted]          one tree from the roots, or from the leaves\n"
	"  --callers FN  --callees FN\n"
	"  --timeline[=thread|function]     weight over time; --buckets N\n"
	"  --annotate FN                    lines and instructions; --source-dir DIR or OLD=NEW\n"
	"  --samples                        each sample, as perf script prints it\n"
	"  --folded                         a line per stack\n"
	"  --flamegraph [--inverted]        an SVG file; --zoom 'COMM;ROOT;...' for a part of it\n"
	"  --export pprof|firefox|speedscope\n"
	"  --diff BASE [--fail-above PCT]   with a table, --folded or --flamegraph\n"
	"\n"
	"Options:\n"
	"  --merge-recursive[=indirect]     one frame for a function that calls itself\n"
	"  --inline  --no-inline            inlined frames in tables too, or not even in stacks\n"
	"  --max-stack N                    only that many frames from the leaf\n"
	"  --weight period|samples\n"
	"  --limit N  --percent-limit P     cut tables; --limit 0 shows all on a terminal too\n"
	"  --percentage relative|absolute   of what is selected, or of the whole recording\n"
	"  --time-quantum TIME              of the key time (default 100ms), or of a timeline\n"
	"  --demangle short|full|none\n"
	"  --format text|json|csv|tsv  -o FILE  --no-pager  -j, --jobs N\n"
	"\n" BUILD_OPTIONS_HELP "\n"
	"Examples:\n"
	"  pquery --top-symbols\n"
	"  pquery --pid 4667 --callgraph --merge-recursive\n"
	"  pquery --timeline && pquery --time +1.5s,+2s --children\n"
	"  pquery --callers malloc --ignore '^test_'\n"
	"  pquery --flamegraph -o flame.svg\n"
	"  pquery --diff old.data --fail-above 5\n";

enum {
	TOP_SYMBOLS = 256,
	CHILDREN,
	DIFF,
	FAIL_ABOVE,
	MERGE,
	WEIGHT,
	LIMIT,
	PERCENT_LIMIT,
	PERCENTAGE,
	DEMANGLE,
	NO_DEMANGLE,
	INLINE,
	NO_INLINE,
	MAX_STACK,
	BUCKETS,
	TIME_QUANTUM,
	SOURCE_DIR,
	ZOOM,
	USER,
	KERNEL,
	FORMAT,
	NO_PAGER,
	VERSION,
	NO_CHILDREN,
	VIEW = 512,    /* plus an enum pidx_view */
	FILTER = 1024, /* plus an enum pidx_filter */
};

#define FLAG(name, value)                                                                          \
	{                                                                                          \
		name, no_argument, NULL, value                                                     \
	}
#define TAKES(name, value)                                                                         \
	{                                                                                          \
		name, required_argument, NULL, value                                               \
	}
#define MAY_TAKE(name, value)                                                                      \
	{                                                                                          \
		name, optional_argument, NULL, value                                               \
	}

static const struct option long_options[] = {
	TAKES("input", 'i'),
	TAKES("output", 'o'),
	TAKES("jobs", 'j'),
	FLAG("help", 'h'),
	FLAG("version", VERSION),
	TAKES("pid", FILTER + PIDX_FILTER_PID),
	TAKES("tid", FILTER + PIDX_FILTER_TID),
	TAKES("comm", 'c'),
	TAKES("comms", 'c'),
	TAKES("cpu", 'C'),
	TAKES("event", 'e'),
	TAKES("dso", 'd'),
	TAKES("dsos", 'd'),
	TAKES("symbol", 'S'),
	TAKES("symbols", 'S'),
	TAKES("time", FILTER + PIDX_FILTER_TIME),
	TAKES("ip", FILTER + PIDX_FILTER_IP),
	TAKES("focus", FILTER + PIDX_FILTER_FOCUS),
	TAKES("ignore", FILTER + PIDX_FILTER_IGNORE),
	FLAG("user", USER),
	FLAG("kernel", KERNEL),
	FLAG("top-symbols", TOP_SYMBOLS),
	TAKES("sort", 's'),
	FLAG("children", CHILDREN),
	FLAG("no-children", NO_CHILDREN),
	MAY_TAKE("callgraph", 'g'),
	MAY_TAKE("call-graph", 'g'),
	FLAG("tree", VIEW + PIDX_VIEW_TREE),
	TAKES("callers", VIEW + PIDX_VIEW_CALLERS),
	TAKES("callees", VIEW + PIDX_VIEW_CALLEES),
	MAY_TAKE("timeline", VIEW + PIDX_VIEW_TIMELINE),
	TAKES("annotate", VIEW + PIDX_VIEW_ANNOTATE),
	FLAG("samples", VIEW + PIDX_VIEW_SAMPLES),
	FLAG("folded", VIEW + PIDX_VIEW_FOLDED),
	FLAG("flamegraph", VIEW + PIDX_VIEW_FLAMEGRAPH),
	TAKES("export", VIEW + PIDX_VIEW_EXPORT),
	FLAG("inverted", 'G'),
	TAKES("diff", DIFF),
	TAKES("fail-above", FAIL_ABOVE),
	MAY_TAKE("merge-recursive", MERGE),
	TAKES("weight", WEIGHT),
	TAKES("limit", LIMIT),
	TAKES("percent-limit", PERCENT_LIMIT),
	TAKES("percentage", PERCENTAGE),
	TAKES("demangle", DEMANGLE),
	FLAG("no-demangle", NO_DEMANGLE),
	FLAG("inline", INLINE),
	FLAG("no-inline", NO_INLINE),
	TAKES("max-stack", MAX_STACK),
	TAKES("buckets", BUCKETS),
	TAKES("time-quantum", TIME_QUANTUM),
	TAKES("source-dir", SOURCE_DIR),
	TAKES("zoom", ZOOM),
	TAKES("format", FORMAT),
	FLAG("no-pager", NO_PAGER),
	FLAG("stdio", NO_PAGER),
	FLAG("show-nr-samples", 'n'),
	BUILD_LONG_OPTIONS,
	{ 0 },
};

static const char *add_to_list(struct text *list, const char *separator, const char *item)
{
	text_printf(list, "%s%s", list->size ? separator : "", item);
	command_check(text_check(list));
	return text_string(list);
}

/* A filter that is given twice selects what either would. */
static void add_filter(struct request *request, enum pidx_filter filter, const char *item)
{
	request->query.filters[filter] =
		add_to_list(&request->lists[filter], filter == PIDX_FILTER_TIME ? " " : ",", item);
}

static void set_view(struct request *request, enum pidx_view view)
{
	static const char *const names[] = { "--top-symbols", "--callgraph", "--tree",
					     "--callers",     "--callees",   "--timeline",
					     "--annotate",    "--samples",   "--folded",
					     "--flamegraph",  "--export" };
	struct pidx_query *query = &request->query;
	enum pidx_view lesser = view < query->view ? view : query->view,
		       greater = view < query->view ? query->view : view;

	/* -g may say how another view draws its trees. */
	if (request->view_option && view != query->view &&
	    !(lesser <= PIDX_VIEW_CALLGRAPH &&
	      greater <= (lesser ? PIDX_VIEW_CALLEES : PIDX_VIEW_CALLGRAPH)))
		command_misused("%s and %s are two views; choose one", request->view_option,
				names[view]);
	query->view = greater;
	request->view_option = names[greater];
	if (view == PIDX_VIEW_CALLGRAPH)
		query->callgraph = optarg;
	else if (view == PIDX_VIEW_EXPORT)
		request->style.format =
			PIDX_FORMAT_PPROF +
			command_choice("--export", optarg, "pprof firefox speedscope");
	else if (view == PIDX_VIEW_TIMELINE && optarg)
		query->sort = command_choice("--timeline", optarg, "thread function") ? "symbol"
										      : "comm,tid";
	else if (optarg)
		query->function = optarg;
}

static double percentage(const char *option, double most)
{
	uint64_t millionths;
	struct bytes text = bytes_of(optarg);

	text.size -= ends_with(optarg, "%");
	if (!parse_fixed(text, 6, &millionths) || (double)millionths / 1e6 > most)
		command_misused("%s: '%s' is not a number from 0 to %.0f", option, optarg, most);
	return (double)millionths / 1e6;
}

static void take_setting(struct request *request, int option)
{
	struct pidx_query *query = &request->query;

	switch (option) {
	case 'j':
		query->jobs = (unsigned)command_number("-j", optarg, 1, 4096);
		break;
	case 's':
		query->sort = optarg;
		break;
	case CHILDREN:
	case NO_CHILDREN:
		query->children = option == CHILDREN;
		break;
	case 'G':
		query->inverted = true;
		break;
	case MERGE:
		query->merge =
			PIDX_MERGE_DIRECT +
			(optarg ? command_choice("--merge-recursive", optarg, "direct indirect")
				: 0);
		break;
	case WEIGHT:
		query->weigh_samples = command_choice("--weight", optarg, "period samples");
		break;
	case LIMIT:
		query->limit = (size_t)command_number("--limit", optarg, 0, UINT32_MAX);
		request->has_limit = true;
		break;
	case PERCENT_LIMIT:
		query->percent_limit = percentage("--percent-limit", 100);
		request->has_percent_limit = true;
		break;
	case PERCENTAGE:
		query->absolute = command_choice("--percentage", optarg, "relative absolute");
		break;
	case DEMANGLE:
	case NO_DEMANGLE:
		query->demangle = command_choice("--demangle", option == DEMANGLE ? optarg : "none",
						 "short full none");
		break;
	case INLINE:
	case NO_INLINE:
		query->inlining = option == INLINE ? PIDX_INLINE_EVERYWHERE : PIDX_INLINE_NOWHERE;
		break;
	case MAX_STACK:
		query->max_stack = (size_t)command_number("--max-stack", optarg, 1, UINT32_MAX);
		break;
	case BUCKETS:
		query->buckets = (size_t)command_number("--buckets", optarg, 1, 10000);
		break;
	case TIME_QUANTUM:
		query->time_quantum = optarg;
		break;
	case ZOOM:
		query->zoom = optarg;
		break;
	case SOURCE_DIR:
		query->source_dirs = add_to_list(&request->source_dirs, ",", optarg);
		break;
	default: /* -n: the samples are always shown */
		break;
	}
}

static bool take_filter(struct request *request, int option)
{
	static const char letters[PIDX_FILTERS] = { [PIDX_FILTER_COMM] = 'c',
						    [PIDX_FILTER_CPU] = 'C',
						    [PIDX_FILTER_EVENT] = 'e',
						    [PIDX_FILTER_DSO] = 'd',
						    [PIDX_FILTER_SYMBOL] = 'S' };
	const char *letter = option < TOP_SYMBOLS ? memchr(letters, option, sizeof(letters)) : NULL;

	if (letter || option >= FILTER)
		add_filter(request, (enum pidx_filter)(letter ? letter - letters : option - FILTER),
			   optarg);
	else if (option == USER || option == KERNEL)
		add_filter(request, PIDX_FILTER_MODE, option == USER ? "user" : "kernel");
	else
		return false;
	return true;
}

static void take_option(struct request *request, int option)
{
	if (take_filter(request, option))
		return;
	if (option >= VIEW || option == 'g' || option == TOP_SYMBOLS) {
		set_view(request, option >= VIEW  ? (enum pidx_view)(option - VIEW)
				  : option == 'g' ? PIDX_VIEW_CALLGRAPH
						  : PIDX_VIEW_TABLE);
	} else if (option == 'i') {
		command_check(vec_push(&request->inputs, optarg));
	} else if (option == 'o' || option == DIFF) {
		*(option == 'o' ? &request->output : &request->base) = optarg;
	} else if (option == FAIL_ABOVE) {
		request->fail_above = percentage("--fail-above", 1e6);
	} else if (option == FORMAT) {
		request->style.format = command_choice("--format", optarg, "text json csv tsv");
		request->has_format = true;
	} else if (option == 'h' || option == VERSION) {
		command_print(option == 'h' ? help : "pquery " PIDX_VERSION "\n");
	} else {
		request->no_pager |= option == NO_PAGER;
		take_setting(request, option);
	}
}

void request_read(struct request *request, int argc, char **argv)
{
	const struct pidx_query *query = &request->query;

	request->fail_above = -1;
	for (int option; (option = command_next_option(argc, argv, "+:i:o:j:k:c:C:e:d:S:s:g::Gnh",
						       long_options)) != -1;) {
		/* As in perf, the value of these may be the next word. */
		if ((option == 'g' || option == VIEW + PIDX_VIEW_TIMELINE) && !optarg &&
		    optind < argc && argv[optind][0] != '-')
			optarg = argv[optind++];
		if (!build_options_take(&request->build, option))
			take_option(request, option);
	}
	if (optind < argc)
		command_misused("'%s' is not an option; name a recording with -i", argv[optind]);
	if (request->view_option && query->view == PIDX_VIEW_TABLE && query->sort)
		command_misused("--top-symbols and --sort are two views; choose one");
	if (request->has_format && query->view >= PIDX_VIEW_FLAMEGRAPH &&
	    (query->view != PIDX_VIEW_FLAMEGRAPH || request->style.format != PIDX_FORMAT_JSON))
		command_misused("--format does not go with %s", request->view_option);
	if (request->fail_above >= 0 && (!request->base || query->view > PIDX_VIEW_CALLEES))
		command_misused("--fail-above goes with --diff and a table");
	/* To the library, 0 is a view's own threshold. */
	if (request->has_percent_limit && query->percent_limit <= 0 &&
	    (query->view == PIDX_VIEW_TREE || query->view == PIDX_VIEW_FLAMEGRAPH))
		request->query.percent_limit = DBL_MIN;
	if (!request->inputs.count)
		command_check(vec_push(&request->inputs, "perf.data"));
}

void request_deinit(struct request *request)
{
	for (size_t i = 0; i < PIDX_FILTERS; i++)
		text_deinit(&request->lists[i]);
	text_deinit(&request->source_dirs);
	vec_deinit(&request->inputs);
	build_options_deinit(&request->build);
}
