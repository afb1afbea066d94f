#include "tui/prompt.h"

void prompt_open(struct ui *ui, const char *title, const char *member)
{
	/* A search begins afresh, as in a pager; the rest is more often changed than replaced. */
	bool is_fresh = !member || strcmp(member, "search") == 0 || strcmp(member, "find") == 0;
	const char *text = is_fresh ? NULL : *explore_state_member(&ui->place.state, member);

	ui->prompt.title = title;
	ui->prompt.member = member;
	text_set(&ui->prompt.text, "%s", text ? text : "");
}

void prompt_draw(struct ui *ui, int y)
{
	const char *text = ui_escaped(ui, text_string(&ui->prompt.text));
	struct pen pen = ui_pen(ui, y);

	pen_printf(&pen, MARK_BOLD, "%s: ", ui->prompt.title);
	while (*text && ((int)text_columns(text) >= pen_room(&pen) || (*text & 0xc0) == 0x80))
		text++;
	pen_text(&pen, TONE_PLAIN, text);
	pen_text(&pen, MARK_REVERSE, " ");
}

/* NAME, NAME VALUE or NAME=VALUE, with or without the dashes. */
static void take_option(struct ui *ui, const char *text)
{
	text += strspn(text, " -");
	int length = (int)strcspn(text, " =");
	const char *name = ui_brief(ui, "%.*s", length, text);
	const char *value = text[length] && text[length + 1] ? text + length + 1 : NULL;
	struct place place = ui->place;

	if (!ui_take_option(ui, &place, name, value))
		return;
	ui_step(ui);
	ui->place = place;
}

static void finish(struct ui *ui, const char *text)
{
	const char *member = ui->prompt.member;

	if (member && strcmp(member, "find") == 0) {
		ui->overlay.find = *text ? ui_keep(ui, "%s", text) : NULL;
		ui->overlay.cursor = (struct list_cursor){ 0 };
	} else if (member) {
		ui_set(ui, member, text);
	} else if (*text) {
		take_option(ui, text);
	}
}

void prompt_take(struct ui *ui, int key)
{
	struct text *text = &ui->prompt.text;

	if (key == PRESS_ENTER)
		finish(ui, text_string(text));
	if (key == PRESS_ENTER || key == PRESS_ESCAPE)
		ui->prompt.title = NULL;
	else if (key == CONTROL('U'))
		text->size = 0;
	else if (key >= ' ' && key < PRESS_UP)
		text_putc(text, (char)key);
	while (key == PRESS_BACKSPACE && text->size && (text->bytes[--text->size] & 0xc0) == 0x80)
		;
}
