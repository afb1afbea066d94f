#include "unit.h"

#include "base/text.h"
#include "tui/command_lines.h"

/* The shell is the judge: it must read the folded lines as the words that were quoted. */
PROPERTY(a_folded_command_has_the_same_words, 40)
{
	static const char *const pieces[] = { "a",    "--flag", " ",	"'", "\\",	  "$x",
					      "\033", "\n",	"\xff", "é", "0123456789" };
	SCOPED_TEXT command = { 0 }, word = { 0 }, words = { 0 }, lines = { 0 }, read = { 0 };
	size_t columns = 16 + BELOW(30);

	text_puts(&command, "printf '%s|'");
	for (uint64_t left = 1 + BELOW(20); left; left--) {
		word.size = 0;
		for (uint64_t length = BELOW(12); length; length--)
			text_puts(&word, pieces[BELOW(COUNT_OF(pieces))]);
		text_putc(&command, ' ');
		text_shell_word(&command, text_string(&word));
		text_printf(&words, "%s|", text_string(&word));
	}
	command_fold(text_string(&command), columns, &lines);
	for (size_t i = 0, column = 0; i < lines.size; i++) {
		column = lines.bytes[i] == '\n' ? 0 : column + 1;
		assert_true(!column ||
			    (column <= columns && lines.bytes[i] >= ' ' && lines.bytes[i] <= '~'));
	}
	text_set(&command, "bash -c ");
	text_shell_word(&command, text_string(&lines));
	FILE *shell = popen(text_string(&command), "r"); // NOLINT(cert-env33-c)

	assert_non_null(shell);
	for (int byte; (byte = getc(shell)) != EOF;)
		text_putc(&read, (char)byte);
	assert_int_equal(pclose(shell), 0);
	assert_string_equal(text_string(&read), text_string(&words));
}
