#include "record/line.h"

#include "base/parse.h"
#include "options/entry.h"

#include <getopt.h>
#include <limits.h>

enum {
	FIRST_OPTION = UCHAR_MAX + 1
};

void record_line_deinit(struct record_line *line)
{
	arena_deinit(&line->arena);
	vec_deinit(&line->known);
	vec_deinit(&line->given);
	vec_deinit(&line->own);
	vec_deinit(&line->command);
}

/* Such as "-F, --freq <freq>  profile…", "--aio[=<n>]" or "-g   enables…". */
static struct pidx_error *learn_option(struct record_line *line, const char *text)
{
	struct perf_option option = { .letter = (char)(text[1] == '-' ? 0 : text[1]) };

	text += !option.letter ? 2 : starts_with(text + 2, ", --") ? 6 : 1;
	size_t length = strcspn(text, " [\n");

	option.has_value = text[length] == '['		      ? optional_argument
			   : starts_with(text + length, " <") ? required_argument
							      : no_argument;
	option.name = arena_copy(&line->arena, text, length);
	return option.name ? vec_push(&line->known, option) : error_no_memory();
}

struct pidx_error *record_line_learn(struct record_line *line, const char *help)
{
	for (const char *text = help; (text = strchr(text, '\n'));) {
		text++;
		if ((starts_with(text, "    -") && text[5] > ' ') ||
		    starts_with(text, "        --"))
			TRY(learn_option(line, strchr(text, '-')));
	}
	return NULL;
}

bool record_line_knows(const struct record_line *line, const char *name)
{
	vec_each(option, &line->known)
		if (strcmp(option->name, name) == 0)
			return true;
	return false;
}

const struct given_option *record_line_find(const struct record_line *line, const char *name)
{
	const struct given_option *last = NULL;

	vec_each(given, &line->given)
		if (given->option.name && strcmp(given->option.name, name) == 0)
			last = given;
	return last;
}

struct pidx_error *given_option_spell(const struct given_option *given, struct arena *arena,
				      vec_string *out)
{
	const struct perf_option *option = &given->option;
	bool is_attached = given->value && option->has_value == optional_argument;
	const char *word, *attached = is_attached ? given->value : "";

	if (!option->name)
		return vec_push(out, given->value);
	if (given->by_letter)
		TRY(arena_printf(arena, &word, "-%c%s", option->letter, attached));
	else
		TRY(arena_printf(arena, &word, "--%s%s%s", option->name, is_attached ? "=" : "",
				 attached));
	TRY(vec_push(out, word));
	return given->value && !is_attached ? vec_push(out, given->value) : NULL;
}

/* Our options and then perf's, as getopt_long takes them. It returns FIRST_OPTION + n for the nth.
 */
struct grammar {
	VEC(struct perf_option) options;
	size_t own_count;
	VEC(struct option) longs;
	struct text letters;
};

static void grammar_deinit(struct grammar *grammar)
{
	vec_deinit(&grammar->options);
	vec_deinit(&grammar->longs);
	text_deinit(&grammar->letters);
}

static struct pidx_error *grammar_add(struct grammar *grammar, struct perf_option option)
{
	if (option.letter)
		text_printf(&grammar->letters, "%c%.*s", option.letter, option.has_value, "::");
	TRY(vec_push(&grammar->longs,
		     (struct option){ option.name, option.has_value,
				      .val = FIRST_OPTION + (int)grammar->options.count }));
	return vec_push(&grammar->options, option);
}

static struct pidx_error *grammar_make(struct grammar *grammar, struct record_line *line)
{
	struct option_walk walk = { .user = FOR_RECORD };

	/* As in perf, the command begins at the first word that is no option. */
	text_puts(&grammar->letters, "+:");
	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		struct bytes name = option_name(entry);
		const char *copy = arena_copy(&line->arena, name.data + 2, name.size - 2);
		struct perf_option own = { copy, option_letter(entry),
					   entry->value ? required_argument : no_argument };

		TRY(copy ? grammar_add(grammar, own) : error_no_memory());
	}
	grammar->own_count = grammar->options.count;
	vec_each(option, &line->known)
		if (!option_find(FOR_RECORD, option->name))
			TRY(grammar_add(grammar, *option));
	TRY(vec_push(&grammar->longs, (struct option){ 0 }));
	return text_check(&grammar->letters);
}

static struct pidx_error *take(struct record_line *line, const struct grammar *grammar, int found)
{
	size_t number = found < FIRST_OPTION ? 0 : (size_t)(found - FIRST_OPTION);

	while (found < FIRST_OPTION && grammar->options.at[number].letter != found)
		number++;
	struct given_option given = { grammar->options.at[number], optarg, found < FIRST_OPTION };

	if (!given.option.has_value)
		given.value = NULL;
	return number < grammar->own_count ? given_option_spell(&given, &line->arena, &line->own)
					   : vec_push(&line->given, given);
}

struct pidx_error *record_line_split(struct record_line *line, int argc, char **argv)
{
	SCOPED(grammar_deinit) struct grammar grammar = { 0 };

	TRY(grammar_make(&grammar, line));
	TRY(vec_push(&line->own, argv[0]));
	for (int found; (found = getopt_long(argc, argv, text_string(&grammar.letters),
					     grammar.longs.at, NULL)) != -1;) {
		struct given_option unlisted = { .value = argv[optind - 1] };

		if (found == ':')
			return error_usage("%s needs a value", argv[optind - 1]);
		if (found == '?' && optopt && optopt < FIRST_OPTION)
			TRY(arena_printf(&line->arena, &unlisted.value, "-%c", optopt));
		/* perf takes more than it lists, such as --no-NAME, and is the one to refuse. */
		TRY(found == '?' ? vec_push(&line->given, unlisted) : take(line, &grammar, found));
	}
	TRY(vec_append(&line->command, argv + optind, (size_t)(argc - optind)));
	optind = 0; /* for the next reader */
	return NULL;
}
