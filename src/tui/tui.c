#include "tui/tui.h"

#include "tui/screen.h"

#include <pidx/about.h>

enum {
	LARGE = 1000000, /* samples */
	/* An answer that comes so soon is shown without the screen that waits for it. */
	PATIENCE_MILLISECONDS = 15
};

static void ui_deinit(struct ui *ui)
{
	asker_deinit(&ui->asker);
	arena_deinit(&ui->strings);
	arena_deinit(&ui->drawn);
	vec_deinit(&ui->history);
	vec_deinit(&ui->opened);
	vec_deinit(&ui->rows);
	text_deinit(&ui->prompt.text);
	sheet_deinit(&ui->overlay.menu);
}

static struct input wait_for_input(struct ui *ui, int milliseconds)
{
	return terminal_wait(&ui->terminal, ui->asker.finished, milliseconds);
}

static void run(struct ui *ui)
{
	bool has_waited = false;

	while (!ui->quits && !ui->error && !ui->terminal.ending) {
		screen_draw(ui);
		bool may_wait = !has_waited && asker_is_busy(&ui->asker);

		if (!may_wait)
			paint_show();
		struct input input = wait_for_input(ui, may_wait ? PATIENCE_MILLISECONDS : -1);

		has_waited = may_wait;
		if (input.key)
			screen_take(ui, input);
	}
}

struct pidx_error *tui_run(const struct explore_source *source, const struct place *first,
			   int *ending)
{
	SCOPED(ui_deinit)
	struct ui ui = { source, .place = *first,
			 .is_large = pidx_index_info(source->index).samples > LARGE };

	TRY(asker_init(&ui.asker, source));
	if (ui_check(&ui, terminal_open(&ui.terminal)))
		run(&ui);
	terminal_close(&ui.terminal);
	*ending = ui.terminal.ending;
	return ui.error;
}
