#include "tui/asker.h"

#include "tui/sheet/figures.h"
#include "tui/sheet/make.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
	MOST_KEPT = 40, /* sheets that are not on the screen */
	STACK_SIZE = 8 << 20
};

struct job {
	const struct asker *asker;
	vec_parameter parameters;
	const char *key;
	uint64_t wanted_at;
	struct sheet stand_in; /* until it is done; it holds the job's strings */
	struct sheet made;     /* the thread's, until then */
	atomic_bool should_stop;
	bool is_done;
};

static void job_free(struct job *job)
{
	vec_deinit(&job->parameters);
	sheet_deinit(&job->stand_in);
	sheet_deinit(&job->made);
	free(job);
}

static bool job_should_stop(void *job)
{
	return atomic_load(&((struct job *)job)->should_stop);
}

static struct pidx_error *make_sheet(struct job *job)
{
	SCOPED(answer_deinit)
	struct answer answer = { .request = { .style.for_explorer = true,
					      .query = { .is_cancelled = job_should_stop,
							 .cancel_context = job } } };
	struct sheet *sheet = &job->made;

	if (!job->parameters.count)
		return sheet_of_health(sheet, job->asker->source);
	TRY(explore_ask(job->asker->source, &job->parameters, &answer));
	struct pidx_report *report = answer.report;

	if (!report->table_count)
		return error_no_match("there are no samples");
	sheet->note = sheet_escape(sheet, report->note);
	if (!report->describes_index)
		figure_summary(sheet, report);
	sheet->summary = sheet_take(sheet);
	if (report->view == PIDX_VIEW_FLAMEGRAPH)
		return sheet_of_flame(sheet, report, answer.request.query.zoom);
	return report->view == PIDX_VIEW_ANNOTATE ? sheet_of_listing(sheet, report)
						  : sheet_of_table(sheet, report);
}

static void *run_job(void *argument)
{
	struct job *job = argument;
	struct sheet *sheet = &job->made;
	struct pidx_error *error = make_sheet(job);

	error = error ? error : sheet_check(sheet);
	sheet->state = SHEET_READY;
	if (error) {
		sheet_deinit(sheet);
		sheet->state = pidx_error_kind(error) == PIDX_CANCELLED	 ? SHEET_CANCELLED
			       : pidx_error_kind(error) == PIDX_NO_MATCH ? SHEET_EMPTY
									 : SHEET_FAILED;
		sheet->note = sheet_keep(sheet, pidx_error_message(error));
		pidx_error_free(error);
	}
	eventfd_write(job->asker->finished, 1);
	return NULL;
}

static struct pidx_error *start(struct asker *asker, struct job *job)
{
	pthread_attr_t attributes;
	sigset_t stop, before;

	atomic_store(&job->should_stop, false);
	/* ncurses handles Ctrl-Z, which it must do on the thread that draws. */
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &stop, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	errno = pthread_create(&asker->thread, &attributes, run_job, job);
	struct pidx_error *error = errno ? error_system("cannot start a thread") : NULL;

	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	asker->running = error ? NULL : job;
	return error;
}

struct pidx_error *asker_init(struct asker *asker, const struct explore_source *source)
{
	asker->source = source;
	asker->finished = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return asker->finished < 0 ? error_system("cannot make an eventfd") : NULL;
}

void asker_deinit(struct asker *asker)
{
	if (asker->running) {
		atomic_store(&asker->running->should_stop, true);
		pthread_join(asker->thread, NULL);
	}
	vec_each(job, &asker->jobs)
		job_free(*job);
	vec_deinit(&asker->jobs);
	if (asker->finished > 0)
		close(asker->finished);
}

void asker_begin_round(struct asker *asker)
{
	struct job *job = asker->running;

	asker->round = ++asker->clock;
	if (!job || eventfd_read(asker->finished, &(eventfd_t){ 0 }))
		return;
	pthread_join(asker->thread, NULL);
	asker->running = NULL;
	job->is_done = job->made.state != SHEET_CANCELLED;
	if (job->is_done)
		job->made.command = job->stand_in.command;
	else
		sheet_deinit(&job->made);
}

static struct pidx_error *fill_job(struct job *job, const vec_parameter *parameters)
{
	struct sheet *strings = &job->stand_in;

	vec_each(given, parameters)
		TRY(vec_push(&job->parameters,
			     (struct parameter){ sheet_keep(strings, given->name),
						 sheet_keep(strings, given->value) }));
	if (parameters->count)
		explore_command(job->asker->source, parameters, &strings->scratch);
	else
		health_command(job->asker->source, &strings->scratch);
	strings->command = sheet_take(strings);
	return sheet_check(strings);
}

static struct pidx_error *find_job(struct asker *asker, const vec_parameter *parameters,
				   struct job **out)
{
	SCOPED_TEXT key = { 0 };

	vec_each(given, parameters) {
		text_printf(&key, " --%s=", given->name);
		text_shell_word(&key, given->value ? given->value : "");
	}
	TRY(text_check(&key));
	vec_each(job, &asker->jobs) {
		*out = *job;
		if (strcmp((*job)->key, text_string(&key)) == 0)
			return NULL;
	}
	TRY(vec_reserve(&asker->jobs, 1));
	struct job *job = *out = calloc(1, sizeof(*job));

	if (!job)
		return error_no_memory();
	asker->jobs.at[asker->jobs.count++] = job;
	job->asker = asker;
	job->key = sheet_keep(&job->stand_in, text_string(&key));
	return fill_job(job, parameters);
}

struct pidx_error *asker_want(struct asker *asker, const vec_parameter *parameters,
			      const struct sheet **out)
{
	struct job *job;

	TRY(find_job(asker, parameters, &job));
	if (job->wanted_at < asker->round)
		job->wanted_at = ++asker->clock;
	*out = job->is_done ? &job->made : &job->stand_in;
	return NULL;
}

static bool is_awaited(const struct asker *asker, const struct job *job)
{
	return job->wanted_at > asker->round && !job->is_done &&
	       job->stand_in.state == SHEET_AWAITED;
}

static int compare_latest_first(const void *first, const void *second)
{
	return COMPARE((*(struct job *const *)second)->wanted_at,
		       (*(struct job *const *)first)->wanted_at);
}

struct pidx_error *asker_end_round(struct asker *asker)
{
	struct job *next = NULL;
	size_t kept = 0, spare = 0;

	vec_sort(&asker->jobs, compare_latest_first);
	vec_each(each, &asker->jobs) {
		struct job *job = *each;

		if (job->wanted_at > asker->round || job == asker->running ||
		    (job->is_done && spare++ < MOST_KEPT)) {
			asker->jobs.at[kept++] = job;
			next = is_awaited(asker, job) ? job : next;
		} else {
			job_free(job);
		}
	}
	asker->jobs.count = kept;
	if (asker->running && !is_awaited(asker, asker->running))
		atomic_store(&asker->running->should_stop, true);
	return next && !asker->running ? start(asker, next) : NULL;
}

bool asker_is_busy(const struct asker *asker)
{
	vec_each(job, &asker->jobs)
		if (is_awaited(asker, *job))
			return true;
	return false;
}

bool asker_has_cancelled(const struct asker *asker)
{
	vec_each(job, &asker->jobs)
		if ((*job)->wanted_at > asker->round && !(*job)->is_done &&
		    (*job)->stand_in.state == SHEET_CANCELLED)
			return true;
	return false;
}

void asker_cancel(struct asker *asker)
{
	vec_each(job, &asker->jobs) {
		if (!is_awaited(asker, *job))
			continue;
		(*job)->stand_in.state = SHEET_CANCELLED;
		(*job)->stand_in.note = "Cancelled. r asks again, and Esc goes back.";
	}
}

void asker_resume(struct asker *asker)
{
	vec_each(job, &asker->jobs) {
		(*job)->stand_in.state = SHEET_AWAITED;
		(*job)->stand_in.note = NULL;
	}
}
