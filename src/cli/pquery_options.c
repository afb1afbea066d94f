#include "cli/pquery.h"

#include <unistd.h>

static const struct program pquery = {
	"pquery",
	FOR_PQUERY,
	"pquery answers questions about a perf recording from its index, which it builds if need be.\n"
	"\n"
	"  pquery [-i INDEX | -i perf.data]... [FILTER]... [VIEW] [OPTION]...\n",
	.closing =
		"Examples:\n"
		"  pquery --top-symbols\n"
		"  pquery --pid 4667 --callgraph --merge-recursive\n"
		"  pquery --timeline && pquery --time +1.5s,+2s --children\n"
		"  pquery --callers malloc --ignore '^test_'\n"
		"  pquery --list-fields && pquery --where 'trace.ret < 0' --sort comm,trace.ret\n"
		"  pquery --flamegraph -o flame.svg\n"
		"  pquery --diff old.data --fail-above 5\n",
};

/* pview has the terminal's libraries. Under the name pquery, it reads our options. */
static void become_explorer(char **argv)
{
	SCOPED_TEXT path = { 0 };

	argv[0] = "pquery";
	execvp(command_find("pview", &path), argv);
	command_check(error_system("cannot run pview for --tui"));
}

void request_read(struct request *request, int argc, char **argv)
{
	request->user = FOR_PQUERY;
	arguments_read(request, &pquery, argc, argv);
	if (request->tui)
		become_explorer(argv);
	arguments_settle_inputs(request);
}
