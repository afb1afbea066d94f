#include "cli/pquery.h"
#include "causes/cause_rows.h"

#include <linux/perf_event.h>
#include <malloc.h>
#include <pidx/about.h>
#include <sys/stat.h>
#include <unistd.h>

typedef VEC(struct pidx_index *) indexes;

static struct pidx_error *has_tracepoints(const struct pidx_index *index, bool *has)
{
	SCOPED_VEC(struct pidx_attr) attrs = { 0 };

	*has = false;
	TRY(vec_resize(&attrs, pidx_index_info(index).event_count));
	pidx_index_attrs(index, attrs.at);
	vec_each(attr, &attrs)
		*has |= attr->type == PERF_TYPE_TRACEPOINT;
	return NULL;
}

/* Samples and profiles come with the fields that there are, so no error asks for a new build. */
static void renew_for_optional_fields(const struct request *request, const char *path,
				      struct pidx_index **index)
{
	bool is_traced;

	if (!request->query.optional_fields || !pidx_index_predates_fields(*index))
		return;
	command_check(has_tracepoints(*index, &is_traced));
	if ((is_traced || request->style.fields) &&
	    !renew_index(path, request->query.jobs, index) && is_traced)
		command_say(
			"%s lacks the text and fields of its tracepoints; build it again from its recording",
			pidx_index_path(*index));
}

/* Also takes the permissions that the index does not give away from `*mode`. */
static void open_input(const struct request *request, const char *path, indexes *opened,
		       unsigned *mode)
{
	struct pidx_index *index = open_index(path, request->query.jobs, &request->build,
					      request->inputs.count == 1 && !request->base);
	struct stat status;

	renew_for_optional_fields(request, path, &index);
	command_check(vec_push(opened, index));
	*mode &= stat(pidx_index_path(index), &status) == 0 ? status.st_mode : 0;
	/* Under another group, the group's bits would admit other people. */
	if (*mode && status.st_gid != getegid())
		*mode &= ~(unsigned)S_IRWXG | (*mode & S_IRWXO) << 3;
}

static struct pidx_error *judge_growth(const struct pidx_report *report, double most)
{
	for (size_t i = 0; i < report->table_count; i++) {
		if (report->tables[i].worst_growth > most && !report->tables[i].before.samples)
			return error_new("%s: what is selected has no samples in the base",
					 report->tables[i].event);
		if (report->tables[i].worst_growth > most && report->diff_by == PIDX_DIFF_BY_SHARE)
			return error_new(
				"%s: the share of a row has grown by %.2f points, which is above %g",
				report->tables[i].event, report->tables[i].worst_growth, most);
		if (report->tables[i].worst_growth > most)
			return error_new(
				"%s: the total or a row has grown by %.2f%% of the base, which is above %g%%",
				report->tables[i].event, report->tables[i].worst_growth, most);
	}
	return NULL;
}

static struct pidx_error *run_query(const struct request *request, const indexes *opened,
				    struct pidx_index **joined, struct pidx_report **report)
{
	if (opened->count > 1)
		TRY(pidx_index_join(opened->at, request->inputs.count,
				    request->base ? opened->at[opened->count - 1] : NULL, joined));
	return pidx_query_run(*joined ? *joined : opened->at[0], &request->query, report);
}

static const char *input_path(const struct request *request, size_t number)
{
	return number < request->inputs.count ? request->inputs.at[number] : request->base;
}

/* Indexes that are older than a field which the query needs are built again. */
static struct pidx_error *answer(const struct request *request, indexes *opened,
				 struct pidx_index **joined, struct pidx_report **report)
{
	struct pidx_error *error = run_query(request, opened, joined, report);
	bool renewed = false;

	if (!error || pidx_error_kind(error) != PIDX_OUTDATED || request->keeps_old_index)
		return error;
	pidx_index_close(*joined);
	*joined = NULL;
	for (size_t i = 0; i < opened->count; i++)
		renewed |= renew_index(input_path(request, i), request->query.jobs, &opened->at[i]);
	if (!renewed)
		return error;
	pidx_error_free(error);
	return run_query(request, opened, joined, report);
}

/* glibc would give each block's buffers back to the kernel, and fault them in again for the next.
 */
static void keep_freed_memory(void)
{
#ifdef M_TRIM_THRESHOLD
	mallopt(M_TRIM_THRESHOLD, 256 << 20);
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TOP_PAD, 1 << 20);
#endif
}

int main(int argc, char **argv)
{
	SCOPED(request_deinit) struct request request = { 0 };
	SCOPED(vec_deinit) indexes opened = { 0 };
	struct pidx_index *joined = NULL;
	struct destination destination = { 0 };
	struct pidx_report *report = NULL;
	SCOPED(release_memory) char *style_memory = NULL;
	unsigned mode = 0666;

	keep_freed_memory();
	request_read(&request, argc, argv);
	command_check(pidx_style_prepare(&request.style, &request.query, &style_memory));
	command_check(pidx_query_check(&request.query));
	destination_prepare(&request);
	do
		open_input(&request, input_path(&request, opened.count), &opened, &mode);
	while (opened.count < request.inputs.count + !!request.base);
	command_check(answer(&request, &opened, &joined, &report));
	if (report->note)
		command_say("%s", report->note);
	if (request.query.rows == PIDX_ROWS_SAMPLES && !causes_are_wanted(&request.query) &&
	    request.query.view != PIDX_VIEW_SAMPLES && !request.style.quiet)
		hint_at_waits(joined ? joined : opened.at[0]);
	destination_open(&destination, &request, mode);
	destination_close(&destination,
			  pidx_write_report(report, &request.style, destination.stream));
	if (request.has_fail_above)
		command_check(judge_growth(report, request.fail_above));
	pidx_report_free(report);
	pidx_index_close(joined);
	vec_each(each, &opened)
		pidx_index_close(*each);
	return 0;
}
