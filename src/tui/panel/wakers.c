/* Who ended the selected waits, and the step to that thread. */
#include "tui/panel/panels.h"

static void draw(struct ui *ui)
{
	const struct sheet *sheet = ui_ask(ui, &ui->place.state, PANEL_WAKERS, NULL);

	if (!sheet) {
		ui_say(ui, TONE_PLAIN,
		       "Wakers go with the modes off-CPU and wall clock, which m chooses. `pidx record --wall` records what they need.");
		return;
	}
	if (!ui_show(ui, sheet))
		return;
	vec_each(line, &sheet->lines)
		list_add(ui, (struct list_row){ line->id, sheet, .line = line });
	list_add_rest(ui, sheet, 0, "");
	list_draw_titles(ui, sheet, "State, waker and its thread", 0);
	list_draw(ui, tab_cursor(ui), ui->top + 1, list_paint_row);
}

/* What the waker did in the same time. */
static void follow(struct ui *ui, const char *tid)
{
	struct explore_state *state = &ui->place.state;

	ui_set(ui, "comm", NULL);
	state->tid = ui_keep(ui, "%s", tid);
	place_drop_modes(&ui->place);
	state->mode = "wall";
	place_drop(&ui->place, "focus");
	state->where = state->value = state->search = NULL;
	ui->place.tab = TAB_FLAME;
}

static bool take(struct ui *ui, struct input input)
{
	enum list_outcome outcome = list_take(ui, tab_cursor(ui), input);

	if (outcome != LIST_CHOSEN)
		return outcome != LIST_IGNORED;
	const char *tid = sheet_value(ui->sheet, ui->rows.at[tab_cursor(ui)->at].line, "waker_tid");

	if (tid)
		follow(ui, tid);
	else
		ui->remark = "No thread is known to have ended these waits.";
	return true;
}

const struct panel_kind wakers_panel = { "Wakers", "Enter what the waker did meanwhile  Esc back",
					 draw, take };
