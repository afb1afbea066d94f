#include "base/parse.h"
#include "base/text.h"
#include "cli/command.h"

#include <sys/ioctl.h>
#include <unistd.h>

static const char help[] =
	"pquery answers questions about a perf recording from its index, which it builds if need be.\n"
	"\n"
	"  pquery [-i INDEX | -i perf.data] [FILTER]... [VIEW] [OPTION]...\n"
	"\n"
	"Filters combine, and take lists:\n"
	"  --pid N  --tid N  -c, --comm NAME  -C, --cpu N[-N]  -e, --event NAME\n"
	"  --time WINDOW            12.5,14 as perf prints times; +1.5s,+2s; 10%-30%; 10%/2\n"
	"  --ip [DSO:]ADDR[-ADDR]   a run-time address, or with DSO the address in that file\n"
	"\n"
	"Views:\n"
	"  --top-symbols            functions by self weight (the default)\n"
	"  -s, --sort KEYS          rows by any of: comm pid tid cpu dso symbol addr srcline srcfile\n"
	"  -g, --callgraph[=SPEC]   a tree under each row. SPEC is perf's, by default\n"
	"                           fractal,0.5,callee,function\n"
	"  --folded                 a line per stack, for flame graph tools\n"
	"\n"
	"Options:\n"
	"  --merge-recursive[=indirect]     one frame for a function that calls itself\n"
	"  --weight period|samples\n"
	"  --limit N, --percent-limit P     cut tables; --limit 0 shows all on a terminal too\n"
	"  --percentage relative|absolute   of what is selected, or of the whole recording\n"
	"  --demangle short|full|none\n"
	"  --no-inline                      stacks without inlined frames\n"
	"  --inline                         tables charge inlined functions, not the real ones\n"
	"  --format text|json\n"
	"  -j, --jobs N                     threads (default: one per CPU)\n"
	"\n"
	"Examples:\n"
	"  pquery --top-symbols\n"
	"  pquery --pid 4667 --callgraph --merge-recursive\n"
	"  pquery --sort comm,dso --time +1.5s,+2s --format json\n"
	"  pquery -g graph,2,caller --percent-limit 5\n"
	"  pquery --folded | flamegraph.pl > flame.svg\n";

enum {
	TOP_SYMBOLS = 256,
	FOLDED,
	MERGE,
	WEIGHT,
	LIMIT,
	PERCENT_LIMIT,
	PERCENTAGE,
	DEMANGLE,
	NO_DEMANGLE,
	INLINE,
	NO_INLINE,
	FORMAT,
	VERSION,
	ALREADY_SO, /* perf's options for what pquery always does */
	FILTER,	    /* plus an enum pidx_filter */
};

static const struct option long_options[] = {
	{ "input", required_argument, NULL, 'i' },
	{ "jobs", required_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, VERSION },
	{ "pid", required_argument, NULL, FILTER + PIDX_FILTER_PID },
	{ "tid", required_argument, NULL, FILTER + PIDX_FILTER_TID },
	{ "comm", required_argument, NULL, 'c' },
	{ "comms", required_argument, NULL, 'c' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "event", required_argument, NULL, 'e' },
	{ "time", required_argument, NULL, FILTER + PIDX_FILTER_TIME },
	{ "ip", required_argument, NULL, FILTER + PIDX_FILTER_IP },
	{ "top-symbols", no_argument, NULL, TOP_SYMBOLS },
	{ "sort", required_argument, NULL, 's' },
	{ "callgraph", optional_argument, NULL, 'g' },
	{ "call-graph", optional_argument, NULL, 'g' },
	{ "folded", no_argument, NULL, FOLDED },
	{ "merge-recursive", optional_argument, NULL, MERGE },
	{ "weight", required_argument, NULL, WEIGHT },
	{ "limit", required_argument, NULL, LIMIT },
	{ "percent-limit", required_argument, NULL, PERCENT_LIMIT },
	{ "percentage", required_argument, NULL, PERCENTAGE },
	{ "demangle", required_argument, NULL, DEMANGLE },
	{ "no-demangle", no_argument, NULL, NO_DEMANGLE },
	{ "format", required_argument, NULL, FORMAT },
	{ "inline", no_argument, NULL, INLINE },
	{ "no-inline", no_argument, NULL, NO_INLINE },
	{ "stdio", no_argument, NULL, ALREADY_SO },
	{ "no-children", no_argument, NULL, ALREADY_SO },
	{ "show-nr-samples", no_argument, NULL, 'n' },
	{ 0 },
};

struct request {
	const char *input;
	struct pidx_query query;
	struct pidx_style style;
	struct text lists[PIDX_FILTERS];
	bool top_symbols, has_limit;
};

/* A filter that is given twice selects what either would. */
static void add_filter(struct request *request, enum pidx_filter filter)
{
	struct text *list = &request->lists[filter];

	text_printf(list, "%s%s",
		    !list->size			 ? ""
		    : filter == PIDX_FILTER_TIME ? " "
						 : ",",
		    optarg);
	command_check(text_check(list));
	request->query.filters[filter] = text_string(list);
}

static void set_view(struct request *request, enum pidx_view view)
{
	if (request->query.view != PIDX_VIEW_TABLE && request->query.view != view)
		command_misused("--callgraph and --folded are two views; choose one");
	request->query.view = view;
}

static void take_setting(struct request *request, int option)
{
	struct pidx_query *query = &request->query;

	switch (option) {
	case 'j':
		query->jobs = (unsigned)command_number("-j", optarg, 1, 4096);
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
		if (!parse_percent(bytes_of(optarg), &query->percent_limit))
			command_misused("--percent-limit: '%s' is not a number from 0 to 100",
					optarg);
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
	case FORMAT:
		request->style.format = command_format(optarg);
		break;
	case 'h':
	case VERSION:
		command_print(option == 'h' ? help : "pquery " PIDX_VERSION "\n");
	default:
		break;
	}
}

static void take_option(struct request *request, int option)
{
	switch (option) {
	case 'c':
		add_filter(request, PIDX_FILTER_COMM);
		break;
	case 'C':
		add_filter(request, PIDX_FILTER_CPU);
		break;
	case 'e':
		add_filter(request, PIDX_FILTER_EVENT);
		break;
	case 'i':
		if (request->input)
			command_misused("-i is given twice; pquery reads one recording");
		request->input = optarg;
		break;
	case 'g':
		set_view(request, PIDX_VIEW_CALLGRAPH);
		request->query.callgraph = optarg;
		break;
	case FOLDED:
		set_view(request, PIDX_VIEW_FOLDED);
		break;
	case 's':
		request->query.sort = optarg;
		break;
	case TOP_SYMBOLS:
		request->top_symbols = true;
		break;
	default:
		if (option >= FILTER)
			add_filter(request, (enum pidx_filter)(option - FILTER));
		else
			take_setting(request, option);
	}
}

static void read_options(struct request *request, int argc, char **argv)
{
	for (int option; (option = command_next_option(argc, argv, "+:i:j:c:C:e:s:g::nh",
						       long_options)) != -1;) {
		/* As in perf, the SPEC may be the next word. */
		if (option == 'g' && !optarg && optind < argc && argv[optind][0] != '-')
			optarg = argv[optind++];
		take_option(request, option);
	}
	if (optind < argc)
		command_misused("'%s' is not an option; name a recording with -i", argv[optind]);
	if (request->top_symbols &&
	    (request->query.sort || request->query.view == PIDX_VIEW_FOLDED))
		command_misused("--top-symbols and %s are two views; choose one",
				request->query.sort ? "--sort" : "--folded");
}

int main(int argc, char **argv)
{
	struct request request = { 0 };
	struct pidx_report *report;
	struct winsize screen;

	read_options(&request, argc, argv);
	command_check(pidx_query_check(&request.query));
	if (!request.has_limit && ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0)
		request.style.screen_lines = screen.ws_row ? screen.ws_row : 24;

	struct pidx_index *index =
		command_open_index(request.input ? request.input : "perf.data", request.query.jobs);
	command_check(pidx_query_run(index, &request.query, &report));
	if (report->note)
		command_say("%s", report->note);
	command_check(pidx_write_report(report, &request.style, stdout));
	pidx_report_free(report);
	pidx_index_close(index);
	for (size_t i = 0; i < PIDX_FILTERS; i++)
		text_deinit(&request.lists[i]);
	return 0;
}
