#include "tui/screen.h"

#include "tui/command_lines.h"
#include "tui/keys.h"
#include "tui/panel/panels.h"
#include "tui/prompt.h"

enum {
	HEADER_ROWS = 3,
	NARROWEST = 40,
	LOWEST = 14,
	WIDE = 120 /* such a screen needs a row less for a command */
};

static const struct panel_kind *const tabs[TABS] = {
	[TAB_FUNCTIONS] = &functions_panel, [TAB_FLAME] = &flame_panel,
	[TAB_TIMELINE] = &timeline_panel,   [TAB_CALLS] = &calls_panel,
	[TAB_SOURCE] = &source_panel,	    [TAB_WAKERS] = &wakers_panel,
	[TAB_HEALTH] = &health_panel,
};

static const char *offered_command(struct ui *ui)
{
	if (!ui->offered[0] || !ui->offered[1])
		return ui->offered[0] ? ui->offered[0]->command : "";
	return ui_brief(ui, "%s; %s", ui->offered[0]->command, ui->offered[1]->command);
}

/* The tab is drawn first, since that decides the command. */
static void draw_whole_command(struct ui *ui)
{
	tabs[ui->place.tab]->draw(ui);
	paint_begin(&ui->height, &ui->width);
	ui->rows.count = 0;
	list_add_command(ui, offered_command(ui));
	list_draw(ui, &ui->overlay.cursor, ui->top, list_paint_row);
}

static bool take_in_command(struct ui *ui, struct input input)
{
	return list_take(ui, &ui->overlay.cursor, input) != LIST_IGNORED;
}

static const struct panel_kind *panel_in_front(const struct ui *ui)
{
	static const struct panel_kind command_panel = {
		"", "Hold Shift to select it with the mouse  Esc close", draw_whole_command,
		take_in_command
	};

	switch (ui->overlay.kind) {
	case OVERLAY_NONE:
		return tabs[ui->place.tab];
	case OVERLAY_HELP:
		return &help_panel;
	case OVERLAY_COMMAND:
		return &command_panel;
	default:
		return &picker_panel;
	}
}

/* On a narrow screen, only the present tab has its title. */
static const char *tab_label(struct ui *ui, enum tab tab)
{
	bool has_title = ui->width >= 80 || tab == ui->place.tab;

	return ui_brief(ui, " %d%s%s ", tab + 1, has_title ? " " : "",
			has_title ? tabs[tab]->title : "");
}

static void draw_header(struct ui *ui)
{
	SCOPED_TEXT selection = { 0 };
	struct pen pen = ui_pen(ui, 0);

	for (enum tab tab = 0; tab < TABS; tab++)
		pen_text(&pen, tab == ui->place.tab ? MARK_REVERSE | MARK_BOLD : TONE_PLAIN,
			 tab_label(ui, tab));
	if (asker_is_busy(&ui->asker))
		pen_right(&pen, TONE_DELAYED, "Asking", pen_room(&pen));
	else
		pen_right(&pen, TONE_QUIET, "? keys", pen_room(&pen));
	pen = ui_pen(ui, 1);
	place_describe(&ui->place, &selection);
	pen_fitted(&pen, MARK_BOLD, ui_escaped(ui, ui->source->path), ui->width / 3);
	pen_text(&pen, TONE_PLAIN, "  ");
	pen_fitted(&pen, TONE_DELAYED, text_string(&selection), pen_room(&pen));
	pen = ui_pen(ui, 2);
	/* The figures come last, and the event's name gives way to them. */
	if (ui->sheet && ui->sheet->summary) {
		const char *summary = ui->sheet->summary;

		while ((int)text_columns(summary) > ui->width && strstr(summary, ": "))
			summary = strstr(summary, ": ") + 2;
		pen_text(&pen, TONE_PLAIN, summary);
	}
}

static void draw_status(struct ui *ui, int y)
{
	const char *note = ui->sheet && ui->sheet->lines.count ? ui->sheet->note : NULL;
	struct pen pen = ui_pen(ui, y);

	if (ui->prompt.title)
		prompt_draw(ui, y);
	else if (ui->remark)
		pen_text(&pen, TONE_HOT, ui->remark);
	else if (asker_is_busy(&ui->asker))
		pen_text(&pen, TONE_DELAYED, "Asking... Esc cancels");
	else if (asker_has_cancelled(&ui->asker))
		pen_text(&pen, TONE_DELAYED, "Cancelled. r asks again");
	else if (note)
		pen_fitted(&pen, TONE_DELAYED, note, ui->width);
	else
		pen_text(&pen, TONE_WAITING, panel_in_front(ui)->hints);
}

/* A part of a command would give other figures, so it is shown whole or not at all. */
static void draw_command(struct ui *ui, int y)
{
	SCOPED_TEXT lines = { 0 };
	int count = 0;

	command_fold(offered_command(ui), (size_t)ui->width, &lines);
	for (size_t i = 0; i < lines.size; i++)
		count += lines.bytes[i] == '\n';
	if (y + count > ui->height)
		text_set(&lines, "%s\n",
			 ui->overlay.kind ? "The command is too long for these rows."
					  : "The command is too long for these rows; c shows it.");
	for (const char *line = text_string(&lines), *end; (end = strchr(line, '\n'));
	     line = end + 1) {
		struct pen pen = ui_pen(ui, y++);

		pen_printf(&pen, TONE_QUIET, "%.*s", (int)(end - line), line);
	}
}

static bool is_too_small(const struct ui *ui)
{
	return ui->width < NARROWEST || ui->height < LOWEST;
}

void screen_draw(struct ui *ui)
{
	paint_begin(&ui->height, &ui->width);
	asker_begin_round(&ui->asker);
	arena_deinit(&ui->drawn);
	ui->rows.count = 0;
	ui->sheet = ui->offered[0] = ui->offered[1] = NULL;
	ui->pointed = NULL;
	int status_row = ui->height - (ui->width >= WIDE ? 3 : 4);
	struct pen pen = ui_pen(ui, 0);

	ui->top = HEADER_ROWS;
	ui->bottom = status_row;
	if (is_too_small(ui)) {
		pen_printf(&pen, TONE_PLAIN, "It needs %dx%d. q quits.", NARROWEST, LOWEST);
	} else {
		panel_in_front(ui)->draw(ui);
		draw_header(ui);
		draw_status(ui, status_row);
		if (ui->overlay.kind != OVERLAY_COMMAND)
			draw_command(ui, status_row + 1);
	}
	ui_check(ui, asker_end_round(&ui->asker));
}

static bool take_tab(struct ui *ui, struct input input)
{
	int x = 0;

	if (input.key >= '1' && input.key < '1' + TABS)
		ui->place.tab = (enum tab)(input.key - '1');
	else if (input.key == '\t' || input.key == PRESS_BACK_TAB)
		ui->place.tab = (ui->place.tab + (input.key == '\t' ? 1 : TABS - 1)) % TABS;
	else if (input.key != PRESS_BUTTON || input.y)
		return false;
	for (enum tab tab = 0; input.key == PRESS_BUTTON && tab < TABS && x <= input.x; tab++) {
		x += (int)strlen(tab_label(ui, tab));
		if (x > input.x)
			ui->place.tab = tab;
	}
	return true;
}

static int arrow_for(int key)
{
	static const char letters[] = "hjklgG";
	static const int arrows[] = { PRESS_LEFT,  PRESS_DOWN, PRESS_UP,
				      PRESS_RIGHT, PRESS_HOME, PRESS_END };
	const char *letter = key < PRESS_UP ? strchr(letters, key) : NULL;

	return letter && *letter ? arrows[letter - letters] : key;
}

static void take_in_overlay(struct ui *ui, int key)
{
	if (key == '/' && panel_in_front(ui) == &picker_panel)
		prompt_open(ui, "search", "find");
	else if (key == PRESS_ESCAPE || key == PRESS_BACKSPACE || key == 'q' || key == '?')
		ui->overlay.kind = OVERLAY_NONE;
}

void screen_take(struct ui *ui, struct input input)
{
	if (is_too_small(ui)) {
		ui->quits = input.key == 'q';
		return;
	}
	if (input.key != RELEASE_BUTTON)
		ui->remark = NULL;
	if (ui->prompt.title) {
		prompt_take(ui, input.key);
		return;
	}
	input.key = arrow_for(input.key);
	if (panel_in_front(ui)->take(ui, input))
		return;
	if (ui->overlay.kind)
		take_in_overlay(ui, input.key);
	else if (input.key == PRESS_ESCAPE && asker_is_busy(&ui->asker))
		asker_cancel(&ui->asker);
	else if (input.key == PRESS_ESCAPE || input.key == PRESS_BACKSPACE)
		ui->remark = ui_go_back(ui) ? NULL : "There is nothing to go back to; q quits.";
	else if (!take_tab(ui, input))
		keys_take(ui, input.key);
}
