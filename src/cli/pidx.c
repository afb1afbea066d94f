#include "cli/pidx.h"

#include "cli/arguments.h"
#include "cli/guard.h"
#include "cli/open_index.h"

#include <inttypes.h>
#include <pidx/cache.h>
#include <string.h>
#include <time.h>

static struct pidx_index *open_named_index(struct request *request, const char *complaint)
{
	const char *path = pidx_named_file(request, complaint);

	return open_index(path ? path : "perf.data", 0, &request->build, true);
}

static void info(struct request *request)
{
	struct pidx_index *index = open_named_index(request, "info takes one index");

	command_check(pidx_write_info(index, &request->style, stdout));
	pidx_index_close(index);
}

static void health(struct request *request)
{
	struct pidx_index *index = open_named_index(request, "health takes one index");

	command_check(pidx_write_health(index, &request->style, stdout));
	pidx_index_close(index);
}

static void verify(struct request *request)
{
	struct pidx_index *index = open_named_index(request, "verify takes one index");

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

static enum pidx_cache_action cache_action(const struct request *request)
{
	static const char *const names[] = { [PIDX_CACHE_LIST] = "list",
					     [PIDX_CACHE_PRUNE] = "prune",
					     [PIDX_CACHE_CLEAR] = "clear" };

	if (request->words.count != 1)
		command_misused("cache takes one of: list prune clear");
	for (enum pidx_cache_action action = 0; action < COUNT_OF(names); action++)
		if (strcmp(request->words.at[0], names[action]) == 0)
			return action;
	command_misused("cache: '%s' is not one of: list prune clear", request->words.at[0]);
}

static void cache(struct request *request)
{
	enum pidx_cache_action action = cache_action(request);
	struct cache_tally tally = { .list = action == PIDX_CACHE_LIST };

	guard_index();
	command_check(pidx_cache(action, tally_entry, &tally));
	fflush(stdout);
	command_say("%s %" PRIu64 " entries, %.1f MB", tally.list ? "the cache holds" : "removed",
		    tally.entries, (double)tally.bytes / 1e6);
}

static const struct subcommand subcommands[] = {
	{ "record", "[PERF OPTION]... [-- COMMAND...]",
	  "run perf record with options that give whole stacks and sure names, and index the result",
	  FOR_RECORD, .main = pidx_record_command },
	{ "build", "[FILE|DIR|-]", "index a recording (default perf.data, to perf.data.pidx)",
	  FOR_BUILD, .run = pidx_build_command },
	{ "info", "[INDEX]", "the recording's header, events, processes and time span", FOR_INFO,
	  .run = info },
	{ "health", "[INDEX]", "what is unnamed, unverified or lost, and what mends it", FOR_HEALTH,
	  .run = health },
	{ "verify", "[INDEX]", "read and check every value", FOR_VERIFY, .run = verify },
	{ "cache", "list|prune|clear", "look after the cached symbols and indexes", FOR_CACHE,
	  .run = cache },
};

static const struct program pidx = {
	"pidx",
	FOR_PIDX,
	"pidx turns a perf recording into an index, which pquery answers questions from.\n\n",
	"Examples:\n"
	"  pidx record -- ./server && pquery --callgraph\n"
	"  perf record -g ./server && pidx build && pquery --callgraph\n"
	"  pidx build board.data --symfs rootfs/ --kallsyms board.kallsyms\n"
	"  perf record -g -o - ./server | pidx build - -o server.pidx\n"
	"  pidx health board.data.pidx\n",
	subcommands,
	COUNT_OF(subcommands),
};

int main(int argc, char **argv)
{
	SCOPED(request_deinit) struct request request = { .user = FOR_PIDX };

	for (size_t i = 0; argc > 1 && i < COUNT_OF(subcommands); i++) {
		if (strcmp(argv[1], subcommands[i].name) != 0)
			continue;
		request.user = subcommands[i].user;
		if (subcommands[i].main)
			return subcommands[i].main(&request, &pidx, argc - 1, argv + 1);
		arguments_read(&request, &pidx, argc - 1, argv + 1);
		subcommands[i].run(&request);
		return 0;
	}
	if (argc > 1 && strcmp(argv[1], "help") == 0)
		argv[1] = "--help";
	arguments_read(&request, &pidx, argc > 1 ? 2 : argc, argv);
	if (argc > 1)
		command_misused(
			"command: '%s' is not one of: record build info health verify cache",
			argv[1]);
	command_misused(
		"a command is needed: record, build, info, health, verify or cache; see --help");
}
