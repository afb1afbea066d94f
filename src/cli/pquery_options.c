#include "cli/pquery.h"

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

void request_read(struct request *request, int argc, char **argv)
{
	request->user = FOR_PQUERY;
	arguments_read(request, &pquery, argc, argv);
	arguments_settle_inputs(request);
}
