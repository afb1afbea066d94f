#include "cli/help.h"

#include "base/parse.h"
#include "options/entry.h"

enum {
	HELP_COLUMN = 30,
	LAST_COLUMN = 100
};

static void put_names(const struct option_entry *entry, struct text *out)
{
	if (option_letter(entry))
		text_printf(out, "-%c, ", option_letter(entry));
	text_printf(out, "%.*s", BYTES_ARGUMENTS(option_name(entry)));
}

static void put_value(const struct option_entry *entry, struct text *out)
{
	if (!option_takes_value(entry))
		return;
	text_puts(out, entry->form == VALUE_REQUIRED ? " " : "[=");
	if (entry->choices)
		option_list_choices(entry, "|", out);
	else
		text_puts(out, entry->value);
	text_puts(out, entry->form == VALUE_REQUIRED ? "" : "]");
}

/* Ends the line that began at `start`, and folds the help into more if it is long. */
static void put_help(const char *help, size_t start, struct text *out)
{
	bool is_first = true;

	for (struct bytes rest = bytes_of(help); rest.size; is_first = false) {
		struct bytes word = parse_word(&rest);
		size_t column = out->size - start;

		if (is_first ? column + 2 > HELP_COLUMN : column + 1 + word.size > LAST_COLUMN) {
			text_putc(out, '\n');
			start = out->size;
			column = 0;
		}
		text_spaces(out, column < HELP_COLUMN ? HELP_COLUMN - column : 1);
		text_append(out, word.data, word.size);
	}
	text_putc(out, '\n');
}

static void put_option(const struct option_entry *entry, size_t indent, struct text *out)
{
	size_t start = out->size;

	text_spaces(out, indent);
	put_names(entry, out);
	put_value(entry, out);
	put_help(entry->help, start, out);
}

/* Without the options that the program takes too. */
static void put_subcommand(const struct program *program, const struct subcommand *subcommand,
			   struct text *out)
{
	struct option_walk walk = { .user = subcommand->user };
	size_t start = out->size;

	text_printf(out, "  %s %s %s", program->name, subcommand->name, subcommand->arguments);
	put_help(subcommand->help, start, out);
	for (const struct option_entry *entry; (entry = option_next(&walk));)
		if (entry->help && !(entry->users & program->user))
			put_option(entry, 4, out);
}

void help_write(const struct program *program, struct text *out)
{
	struct option_walk walk = { .user = program->user };
	const struct option_section *section = NULL;

	text_puts(out, program->opening);
	for (size_t i = 0; i < program->subcommand_count; i++)
		put_subcommand(program, &program->subcommands[i], out);
	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (!entry->help)
			continue;
		if (section != walk.section)
			text_printf(out, "\n%s:\n", walk.section->title);
		section = walk.section;
		put_option(entry, 2, out);
	}
	text_printf(out, "\n%s", program->closing);
}

static void put_table_lines(const char *subcommand, enum option_user user, struct text *out)
{
	static const char *const forms[] = { [VALUE_REQUIRED] = "required",
					     [VALUE_ATTACHED] = "attached",
					     [VALUE_MAY_FOLLOW] = "optional" };
	struct option_walk walk = { .user = user };

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (!entry->help)
			continue;
		text_printf(out, "%s\t%s\t", subcommand, walk.section->title);
		put_names(entry, out);
		text_puts(out, option_takes_value(entry) ? "\t" : "\t-");
		put_value(entry, out);
		text_putc(out, '\t');
		if (entry->choices) {
			text_puts(out, "choices ");
			option_list_choices(entry, " ", out);
		} else {
			text_puts(out, entry->completion ? entry->completion : "-");
		}
		text_printf(out, "\t%s\t%s\n", entry->help,
			    !option_takes_value(entry) ? "-" : forms[entry->form]);
	}
}

void help_write_table(const struct program *program, struct text *out)
{
	for (size_t i = 0; i < program->subcommand_count; i++)
		put_table_lines(program->subcommands[i].name, program->subcommands[i].user, out);
	put_table_lines("-", program->user, out);
}
