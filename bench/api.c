/* bench-api RECORDING: the seconds that calls of the C API take, each on a line after its name. */
#include <err.h>
#include <pidx/query.h>
#include <stdio.h>
#include <time.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void check(struct pidx_error *error)
{
	if (error)
		errx(1, "%s", pidx_error_message(error));
}

static void lap(const char *name, double *start)
{
	printf("%s\t%f\n", name, now() - *start);
	*start = now();
}

int main(int argc, char **argv)
{
	struct pidx_index *index = NULL;
	const struct pidx_sample *sample;
	struct pidx_report *report;
	double start = now();

	if (argc == 2)
		check(pidx_index_for(argv[1], &index));
	if (!index)
		errx(2, "name a recording that has an index");
	lap("pidx_index_for", &start);
	check(pidx_query_run(index, &(struct pidx_query){ 0 }, &report));
	pidx_report_free(report);
	lap("pidx_query_run, for the functions", &start);
	check(pidx_query_run(index, &(struct pidx_query){ .view = PIDX_VIEW_SAMPLES }, &report));
	do
		check(pidx_report_next_sample(report, &sample));
	while (sample);
	pidx_report_free(report);
	lap("pidx_report_next_sample, for all", &start);
	pidx_index_close(index);
	return 0;
}
