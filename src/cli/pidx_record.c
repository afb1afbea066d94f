/* pidx record: runs perf, builds the index, and ends as perf did. */
#include "base/file.h"
#include "cli/arguments.h"
#include "cli/pidx.h"
#include "record/perf.h"
#include "record/plan.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

static void read_line(struct record_line *line, struct request *request,
		      const struct program *program, int argc, char **argv)
{
	SCOPED_TEXT help = { 0 };
	const vec_string words = { (const char *[]){ "-h" }, 1, 1 };
	/* Our own --help needs no perf, so this error waits. */
	struct pidx_error *no_perf = perf_ask(&words, &help, &(bool){ false });

	command_check(record_line_learn(line, text_string(&help)));
	command_check(record_line_split(line, argc, argv));
	arguments_read(request, program, (int)line->own.count, (char **)line->own.at);
	command_check(no_perf);
	if (!record_line_knows(line, "event"))
		command_check(error_new("`perf record -h` lists no options; it says: %.*s",
					(int)strcspn(text_string(&help), "\n"),
					text_string(&help)));
}

/* Given nothing to record, perf would take the whole system. */
static bool has_target(const struct record_line *line, const struct request *request)
{
	static const char *const targets[] = { "all-cpus", "cpu", "tid", "uid", "cgroup" };

	for (size_t i = 0; i < COUNT_OF(targets); i++)
		if (record_line_find(line, targets[i]))
			return true;
	return line->command.count || request->record.pids;
}

static void announce(const struct record_plan *plan, bool quiet)
{
	SCOPED_TEXT command = { 0 };

	vec_each(warning, &plan->warnings)
		command_say("warning: %s", *warning);
	vec_each(word, &plan->words) {
		text_putc(&command, ' ');
		text_shell_word(&command, *word);
	}
	if (!quiet)
		command_say("perf record%s", text_string(&command));
}

/* perf keeps the earlier recording as FILE.old. Its index has names that a new one may lack. */
static void keep_earlier_index(const char *recording, uint64_t earlier_stamp)
{
	SCOPED_TEXT from = { 0 }, to = { 0 };

	if (earlier_stamp && path_stamp(text_set(&to, "%s.old", recording)) == earlier_stamp)
		rename(text_set(&from, "%s.pidx", recording),
		       text_set(&to, "%s.old.pidx", recording));
}

/* Returns whether all went well. */
static bool index_recording(struct request *request, uint64_t earlier_stamp, int perf_status)
{
	const char *recording = request->output;
	struct stat status;

	if (strcmp(recording, "-") == 0)
		return true;
	keep_earlier_index(recording, earlier_stamp);
	if (stat(recording, &status) || !status.st_size || path_stamp(recording) == earlier_stamp) {
		if (!perf_status)
			command_say("perf wrote no %s, so no index is built", recording);
		return true;
	}
	request->output = NULL;
	command_check(vec_push(&request->inputs, recording));
	struct pidx_error *error = pidx_build_aloud(request);

	if (error)
		command_say("%s", pidx_error_message(error));
	pidx_error_free(error);
	return !error;
}

int pidx_record_command(struct request *request, const struct program *program, int argc,
			char **argv)
{
	SCOPED(record_line_deinit) struct record_line line = { 0 };
	SCOPED(record_plan_deinit) struct record_plan plan = { 0 };
	int status = 0;

	signal(SIGCHLD, SIG_DFL); /* if it was ignored, perf would leave no status */
	read_line(&line, request, program, argc, argv);
	if (!has_target(&line, request))
		command_misused("record needs a command after --, or -p PID, or -a for all CPUs");
	request->output = request->output ? request->output : "perf.data";
	request->quiet = record_line_find(&line, "quiet");
	command_check(record_plan_make(&line, request, &plan));
	announce(&plan, request->quiet);
	uint64_t earlier_stamp = path_stamp(request->output);

	command_check(perf_record(&plan.words, &status));
	bool is_indexed = index_recording(request, earlier_stamp, status);

	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status) ? WEXITSTATUS(status) : !is_indexed;
	/* A shell stops its script only if the command died of the Ctrl-C. */
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(WTERMSIG(status), SIG_DFL);
	raise(WTERMSIG(status));
	return 128 + WTERMSIG(status);
}
