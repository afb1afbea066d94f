#include "cli/open_index.h"

#include "base/file.h"
#include "cli/command.h"
#include "cli/guard.h"
#include "index/branches.h"
#include "index/fields.h"
#include "lookup/lookup.h"
#include "lookup/recipe.h"
#include "lookup/source.h"

#include <errno.h>
#include <pidx/about.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

struct build_order {
	const char *recording;
	const char *output;  /* NULL for the usual place */
	const char *folder;  /* that relative paths start from; NULL for the current one */
	const char *options; /* as words of a shell */
	unsigned jobs;
	bool no_cache;
};

static void spell_command(const struct build_order *order, struct text *command)
{
	SCOPED(release_memory)
	char *absolute = order->folder ? realpath(order->recording, NULL) : NULL;

	text_printf(command, "pidx build%s%s", order->options,
		    order->no_cache ? " --no-cache" : "");
	if (order->jobs)
		text_printf(command, " -j%u", order->jobs);
	if (order->output) {
		text_puts(command, " -o ");
		text_shell_word(command, order->output);
	}
	text_puts(command, " -- ");
	text_shell_word(command, absolute ? absolute : order->recording);
	command_check(text_check(command));
}

/* Returns its exit status. It has said why it failed. */
static int run_build(const struct build_order *order)
{
	SCOPED_TEXT program = { 0 }, command = { 0 }, options = { 0 };
	struct build_order silent = *order;
	posix_spawn_file_actions_t actions;
	wordexp_t words;
	pid_t child;
	int status = 0;

	/* The query that follows gives its own. */
	silent.options = text_set(&options, "%s --no-hints", order->options);
	command_check(text_check(&options));
	spell_command(&silent, &command);
	if (wordexp(text_string(&command), &words, WRDE_NOCMD))
		command_check(error_new("cannot run: %s", command.bytes));
	posix_spawn_file_actions_init(&actions);
	if (order->folder)
		posix_spawn_file_actions_addchdir_np(&actions, order->folder);
	errno = posix_spawnp(&child, command_find("pidx", &program), &actions, NULL, words.we_wordv,
			     environ);
	if (errno || UNINTERRUPTED(waitpid(child, &status, 0)) < 0)
		command_check(error_system("cannot run pidx to index %s", order->recording));
	posix_spawn_file_actions_destroy(&actions);
	wordfree(&words);
	if (WIFSIGNALED(status))
		command_check(error_new("pidx build was killed: %s", strsignal(WTERMSIG(status))));
	return WEXITSTATUS(status);
}

static struct pidx_index *open_built(const char *path)
{
	struct pidx_index *index;

	command_check(lookup_index(path, false, &index));
	if (!index)
		command_check(error_new(
			"%s is still being written; let the recorder finish, or name its index",
			path));
	return index;
}

static struct pidx_index *build_and_open(const struct build_order *order)
{
	int status = run_build(order);

	if (status)
		_exit(status == EXIT_USAGE ? EXIT_USAGE : EXIT_FAILURE);
	return open_built(order->output ? order->output : order->recording);
}

/* If that build fails, the index is as good as it was. */
static struct pidx_index *use_late_files(struct pidx_index *index, const struct recipe *recipe,
					 struct build_order order)
{
	SCOPED_TEXT command = { 0 };

	order.options = index_string(index, index->summary.options);
	order.folder = recipe->folder;
	if (recipe->changed) {
		spell_command(&(struct build_order){ order.recording, .options = order.options },
			      &command);
		command_say(
			"%s has turned up, but a new index could lose names, since %s has changed; for one, run: %s",
			recipe->turned_up, recipe->changed, text_string(&command));
	}
	if (recipe->changed || run_build(&order))
		return index;
	pidx_index_close(index);
	return open_built(order.recording);
}

static bool recording_is_at(const struct pidx_index *index, const char *path)
{
	struct source_identity now = { 0 };

	command_check(error_forgive(source_identify(path, &now)));
	return now.size == index->summary.source.size && now.hash == index->summary.source.hash;
}

static struct pidx_index *rebuild_named(struct pidx_index *index, struct build_order order)
{
	SCOPED_TEXT recording = { 0 }, output = { 0 };

	order.output = text_set(&output, "%s", pidx_index_path(index));
	order.recording =
		text_set(&recording, "%s", index_string(index, index->summary.source_path));
	if (!recording_is_at(index, order.recording))
		command_check(error_new(
			"%s was built with other options, and its recording is not at %s; name the recording with -i",
			order.output, order.recording));
	pidx_index_close(index);
	return build_and_open(&order);
}

struct pidx_index *open_index(const char *path, unsigned jobs, const struct build_options *options,
			      bool only_input)
{
	SCOPED_TEXT words = { 0 };
	struct pidx_index *index;
	struct recipe recipe;
	enum file_kind kind;

	if (strcmp(path, "-") == 0)
		command_misused(
			"standard input is indexed with `pidx build -`; then name perf.data.pidx");
	guard_index();
	recipe_spell_options(&options->values, &words);
	struct build_order order = { path, .options = text_string(&words), .jobs = jobs,
				     .no_cache = options->values.no_cache };

	command_check(text_check(&words));
	command_check(lookup_index(path, options->given, &index));
	if (!index)
		return build_and_open(&order);
	command_check(source_kind(path, &kind));
	bool named = kind == FILE_INDEX || kind == FILE_MISSING;

	if (named && !(options->given && only_input))
		return index;
	command_check(recipe_check(index, &recipe));
	bool same_options =
		!options->given ||
		(strcmp(order.options, index_string(index, index->summary.options)) == 0 &&
		 !recipe.folder);

	if (named)
		return same_options ? index : rebuild_named(index, order);
	if (same_options)
		return recipe.turned_up ? use_late_files(index, &recipe, order) : index;
	pidx_index_close(index);
	return build_and_open(&order);
}

bool renew_index(const char *path, unsigned jobs, struct pidx_index **index)
{
	struct pidx_index *old = *index;
	struct recipe recipe;
	enum file_kind kind;

	if (!index_predates_fields(old) && !index_predates_branches(old) &&
	    old->summary.row_sets >= ROW_SETS)
		return false;
	command_check(source_kind(path, &kind));
	command_check(recipe_check(old, &recipe));
	bool named = kind == FILE_INDEX || kind == FILE_MISSING;
	SCOPED(release_memory) char *output = named ? realpath(pidx_index_path(old), NULL) : NULL;
	struct build_order order = { named ? index_string(old, old->summary.source_path) : path,
				     output, recipe.folder, index_string(old, old->summary.options),
				     .jobs = jobs };

	if (!recording_is_at(old, order.recording))
		return false;
	if (recipe.changed) {
		command_say(
			"%s is not built again unasked: it could lose names, since %s has changed",
			pidx_index_path(old), recipe.changed);
		return false;
	}
	*index = build_and_open(&order);
	pidx_index_close(old);
	return true;
}

void hint_at_waits(struct pidx_index *index)
{
	if (pidx_index_has_switches(index))
		command_say(
			"this recording has context switches: pquery --wall shows the time that threads waited too");
}
