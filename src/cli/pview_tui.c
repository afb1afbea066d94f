/* pview --tui, and pquery --tui, which becomes it. */
#include "cli/command.h"
#include "cli/guard.h"
#include "cli/pview.h"
#include "options/entry.h"
#include "tui/terminal.h"
#include "tui/tui.h"

#include <signal.h>

/* Such options say where the answers come from. */
static bool is_of_pview(const struct option_entry *entry)
{
	struct bytes name = option_name(entry);
	SCOPED_TEXT text = { 0 };

	return option_find(FOR_PVIEW, text_set(&text, "%.*s", (int)name.size - 2, name.data + 2));
}

void tui_prepare(struct request *request, struct place *first)
{
	first->state.diff = request->base ? "weight" : NULL;
	vec_each(given, &request->given)
		if (!is_of_pview(given->entry))
			command_check(
				place_take(first, &request->arena, given->entry, given->value));
	if (request->port || request->no_browser)
		command_misused("--port and --no-browser do not go with --tui");
	command_check(terminal_check());
}

static void on_fault(int signal_number, siginfo_t *fault, void *context)
{
	terminal_rescue();
	guard_on_fault(signal_number, fault, context);
}

void tui_show(const struct explore_source *source, const struct place *first)
{
	int ending = 0;

	guard_index_with(on_fault);
	command_check(tui_run(source, first, &ending));
	if (!ending)
		return;
	signal(ending, SIG_DFL);
	raise(ending);
}
