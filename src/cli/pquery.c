#include "cli/pquery.h"

#include <sys/stat.h>
#include <unistd.h>

typedef VEC(struct pidx_index *) indexes;

/* Also takes the permissions that the index does not give away from `*mode`. */
static struct pidx_index *open_input(const struct request *request, const char *path,
				     indexes *opened, unsigned *mode)
{
	struct pidx_index *index = open_index(path, request->query.jobs, &request->build,
					      request->inputs.count == 1 && !request->base);
	struct stat status;

	command_check(vec_push(opened, index));
	*mode &= stat(pidx_index_path(index), &status) == 0 ? status.st_mode : 0;
	/* Under another group, the group's bits would admit other people. */
	if (*mode && status.st_gid != getegid())
		*mode &= ~(unsigned)S_IRWXG | (*mode & S_IRWXO) << 3;
	return index;
}

static struct pidx_error *judge_growth(const struct pidx_report *report, double most)
{
	for (size_t i = 0; most >= 0 && i < report->table_count; i++) {
		if (report->tables[i].worst_growth > most && !report->tables[i].before.samples)
			return error_new("%s: what is selected has no samples in the base",
					 report->tables[i].event);
		if (report->tables[i].worst_growth > most)
			return error_new(
				"%s: the total or a row has grown by %.2f%% of the base, which is above %g%%",
				report->tables[i].event, report->tables[i].worst_growth, most);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	SCOPED(request_deinit) struct request request = { 0 };
	SCOPED(vec_deinit) indexes opened = { 0 };
	struct pidx_index *index = NULL, *joined = NULL;
	struct destination destination = { 0 };
	struct pidx_report *report;
	unsigned mode = 0666;

	request_read(&request, argc, argv);
	command_check(pidx_query_check(&request.query));
	destination_prepare(&request);
	vec_each(input, &request.inputs)
		index = open_input(&request, *input, &opened, &mode);
	struct pidx_index *base =
		request.base ? open_input(&request, request.base, &opened, &mode) : NULL;

	if (opened.count > 1)
		command_check(pidx_index_join(opened.at, request.inputs.count, base, &joined));
	command_check(pidx_query_run(joined ? joined : index, &request.query, &report));
	if (report->note)
		command_say("%s", report->note);
	destination_open(&destination, &request, mode);
	destination_close(&destination,
			  pidx_write_report(report, &request.style, destination.stream));
	command_check(judge_growth(report, request.fail_above));
	pidx_report_free(report);
	pidx_index_close(joined);
	vec_each(each, &opened)
		pidx_index_close(*each);
	return 0;
}
