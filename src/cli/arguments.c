#include "cli/arguments.h"

#include "base/parse.h"
#include "cli/command.h"

#include <getopt.h>
#include <limits.h>

enum {
	A_WORD = 1, /* what getopt_long returns for one that is no option */
	FIRST_ENTRY = UCHAR_MAX + 1
};

/* A user's entries as getopt_long takes them. It returns FIRST_ENTRY + n for the nth. */
struct grammar {
	struct arena names;
	VEC(const struct option_entry *) entries;
	VEC(struct option) longs;
	struct text letters;
};

static void grammar_deinit(struct grammar *grammar)
{
	arena_deinit(&grammar->names);
	vec_deinit(&grammar->entries);
	vec_deinit(&grammar->longs);
	text_deinit(&grammar->letters);
}

static struct pidx_error *grammar_add(struct grammar *grammar, const struct option_entry *entry)
{
	bool takes = option_takes_value(entry), needs = takes && entry->form == VALUE_REQUIRED;
	struct option option = { .val = FIRST_ENTRY + (int)grammar->entries.count,
				 .has_arg = needs   ? required_argument
					    : takes ? optional_argument
						    : no_argument };

	if (option_letter(entry))
		text_printf(&grammar->letters, "%c%s", option_letter(entry),
			    needs ? ":" : (takes ? "::" : ""));
	for (struct bytes rest = bytes_of(strstr(entry->names, "--")); rest.size;) {
		struct bytes name = parse_word(&rest);

		option.name = arena_copy(&grammar->names, name.data + 2, name.size - 2);
		TRY(option.name ? vec_push(&grammar->longs, option) : error_no_memory());
	}
	return vec_push(&grammar->entries, entry);
}

static struct pidx_error *grammar_make(struct grammar *grammar, enum option_user user)
{
	struct option_walk walk = { .user = user };

	/* Words come in their order, and errors are ours to print. */
	text_puts(&grammar->letters, "-:");
	for (const struct option_entry *entry; (entry = option_next(&walk));)
		TRY(grammar_add(grammar, entry));
	TRY(vec_push(&grammar->longs, (struct option){ 0 }));
	return text_check(&grammar->letters);
}

/* The entry for what getopt_long has returned. */
static const struct option_entry *entry_of(const struct grammar *grammar, int found, char **argv)
{
	if (found >= FIRST_ENTRY)
		return grammar->entries.at[found - FIRST_ENTRY];
	vec_each(entry, &grammar->entries)
		if (option_letter(*entry) == found)
			return *entry;
	if (found == ':')
		command_misused("%s needs a value", argv[optind - 1]);
	if (optopt && optopt < FIRST_ENTRY)
		command_misused("no option -%c; see --help", optopt);
	command_misused(optopt ? "%s: that option takes no value" : "no option %s; see --help",
			argv[optind - 1]);
}

static _Noreturn void run_errand(enum request_errand errand, const struct program *program)
{
	struct text text = { 0 };

	if (errand == ERRAND_HELP)
		help_write(program, &text);
	else if (errand == ERRAND_LIST_OPTIONS)
		help_write_table(program, &text);
	else
		text_printf(&text, "%s %s\n", program->name, PIDX_VERSION);
	command_check(text_check(&text));
	command_print(text_string(&text));
}

/* musl's getopt_long would stop at a lone -, which is a word. */
static int next_argument(struct grammar *grammar, int argc, char **argv)
{
	if (optind < argc && strcmp(argv[optind], "-") == 0) {
		optarg = argv[optind++];
		return A_WORD;
	}
	return getopt_long(argc, argv, text_string(&grammar->letters), grammar->longs.at, NULL);
}

void arguments_read(struct request *request, const struct program *program, int argc, char **argv)
{
	SCOPED(grammar_deinit) struct grammar grammar = { 0 };

	command_check(grammar_make(&grammar, request->user));
	for (int found; (found = next_argument(&grammar, argc, argv)) != -1;) {
		if (found == A_WORD) {
			command_check(vec_push(&request->words, optarg));
			continue;
		}
		const struct option_entry *entry = entry_of(&grammar, found, argv);
		const char *value = optarg;

		if (entry->form == VALUE_MAY_FOLLOW && !value && optind < argc &&
		    argv[optind][0] != '-')
			value = argv[optind++];
		command_check(request_take(request, entry, value));
		command_check(vec_push(&request->given, (struct option_given){ entry, value }));
		if (request->errand)
			run_errand(request->errand, program);
	}
	while (optind < argc)
		command_check(vec_push(&request->words, argv[optind++]));
	command_check(request_finish(request));
}

void arguments_settle_inputs(struct request *request)
{
	if (request->words.count)
		command_misused("'%s' is not an option; name a recording with -i",
				request->words.at[0]);
	if (!request->inputs.count)
		command_check(vec_push(&request->inputs, "perf.data"));
}
