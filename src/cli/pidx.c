#include "cli/pidx.h"
#include "cli/open_index.h"

#include "cli/guard.h"

#include <inttypes.h>
#include <pidx/cache.h>
#include <string.h>
#include <time.h>

const char pidx_help[] =
	"pidx turns a perf recording into an index, which pquery answers questions from.\n"
	"\n"
	"  pidx build [FILE | DIR | -]    index a recording (default perf.data, to perf.data.pidx)\n"
	"    -o, --output INDEX           where to write the index\n"
	"    -j, --jobs N                 threads (default: one per CPU)\n"
	"    -q, --quiet                  no progress bar and no summary\n"
	"    --symfs DIR                  the origin's root; nothing else of this machine is used\n"
	"    --symbol-path PATH           a folder of binaries, debug files or JIT maps, or a\n"
	"                                 `perf archive` tarball; repeatable\n"
	"    --kallsyms FILE              a copy of the origin's /proc/kallsyms\n"
	"    -k, --vmlinux FILE           the origin's kernel image\n"
	"    --buildid-dir DIR            perf's build-id cache (default ~/.debug)\n"
	"    --map-adjust SPEC            OBJECT@START,LENGTH[,OFFSET[,PID]]: memory that holds a\n"
	"                                 copy of a file; or @FILE with one a line; repeatable\n"
	"    --debuginfod                 fetch missing files from $DEBUGINFOD_URLS\n"
	"    --no-lines                   skip source lines and inlined frames\n"
	"    --unwinder rules|libunwind   for --call-graph dwarf; libunwind is a second opinion\n"
	"    --no-cache                   neither read nor fill the symbol cache\n"
	"  pidx info [INDEX]              the recording's header, events, processes and time span\n"
	"  pidx health [INDEX]            what is unnamed, unverified or lost, and what mends it\n"
	"    --format text|json\n"
	"  pidx verify [INDEX]            read and check every value\n"
	"  pidx cache list|prune|clear    look after the cached symbols and indexes\n"
	"\n"
	"Examples:\n"
	"  perf record -g ./server && pidx build && pquery --callgraph\n"
	"  pidx build board.data --symfs rootfs/ --kallsyms board.kallsyms\n"
	"  perf record -g -o - ./server | pidx build - -o server.pidx\n"
	"  pidx health board.data.pidx\n";

static struct pidx_index *open_named_index(int argc, char **argv, struct pidx_style *style)
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "format", required_argument, NULL, 'F' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	const char *path = NULL;

	for (int option; (option = command_next_option(argc, argv, ":i:h", options)) != -1;) {
		if (option == 'h')
			command_print(pidx_help);
		if (option == 'i')
			path = optarg;
		else if (style)
			style->format = command_choice("--format", optarg, "text json");
		else
			command_misused("%s takes no --format", argv[0]);
	}
	if (!path)
		path = optind < argc ? argv[optind++] : "perf.data";
	if (optind < argc)
		command_misused("%s takes one index, and '%s' is a second", argv[0], argv[optind]);
	return open_index(path, 0, &(struct build_options){ 0 }, true);
}

static void describe(int argc, char **argv)
{
	struct pidx_style style = { 0 };
	struct pidx_index *index = open_named_index(argc, argv, &style);

	command_check((strcmp(argv[0], "info") == 0 ? pidx_write_info
						    : pidx_write_health)(index, &style, stdout));
	pidx_index_close(index);
}

static void verify(int argc, char **argv)
{
	struct pidx_index *index = open_named_index(argc, argv, NULL);

	command_check(pidx_index_verify(index));
	pidx_index_close(index);
	command_print("The index is sound.\n");
}

struct cache_tally {
	bool list;
	uint64_t entries, bytes;
};

static void tally_entry(void *context, const struct pidx_cache_entry *entry)
{
	struct cache_tally *tally = context;
	char date[32] = "";
	struct tm parts;

	tally->entries++;
	tally->bytes += entry->bytes;
	if (localtime_r(&(time_t){ entry->last_used }, &parts))
		strftime(date, sizeof(date), "%F %R", &parts);
	if (tally->list)
		printf("%-40s  %10" PRIu64 "  %s  %s\n",
		       entry->is_index ? "index" : entry->build_id, entry->bytes, date,
		       entry->binary);
}

static void cache(int argc, char **argv)
{
	if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
		command_print(pidx_help);
	if (argc != 2)
		command_misused("cache takes one of: list prune clear");
	enum pidx_cache_action action =
		(enum pidx_cache_action)command_choice("cache", argv[1], "list prune clear");
	struct cache_tally tally = { .list = action == PIDX_CACHE_LIST };

	guard_index();
	command_check(pidx_cache(action, tally_entry, &tally));
	fflush(stdout);
	command_say("%s %" PRIu64 " entries, %.1f MB", tally.list ? "the cache holds" : "removed",
		    tally.entries, (double)tally.bytes / 1e6);
}

int main(int argc, char **argv)
{
	enum {
		BUILD,
		INFO,
		HEALTH,
		VERIFY,
		CACHE
	};

	if (argc < 2)
		command_misused(
			"a command is needed: build, info, health, verify or cache; see --help");
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
	    strcmp(argv[1], "help") == 0)
		command_print(pidx_help);
	if (strcmp(argv[1], "--version") == 0)
		command_print("pidx " PIDX_VERSION "\n");

	switch (command_choice("command", argv[1], "build info health verify cache")) {
	case BUILD:
		pidx_build_command(argc - 1, argv + 1);
		break;
	case VERIFY:
		verify(argc - 1, argv + 1);
		break;
	case CACHE:
		cache(argc - 1, argv + 1);
		break;
	default:
		describe(argc - 1, argv + 1);
	}
	return 0;
}
