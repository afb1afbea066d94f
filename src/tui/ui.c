#include "tui/ui.h"

#include "options/entry.h"

bool ui_check(struct ui *ui, struct pidx_error *error)
{
	if (ui->error)
		pidx_error_free(error);
	else
		ui->error = error;
	return !error;
}

static const char *keep(struct ui *ui, struct arena *arena, struct text *text)
{
	const char *copy = text->failed ? NULL : arena_copy(arena, text_string(text), text->size);

	return ui_check(ui, copy ? NULL : error_no_memory()) ? copy : "";
}

const char *ui_keep(struct ui *ui, const char *format, ...)
{
	SCOPED_TEXT text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	return keep(ui, &ui->strings, &text);
}

const char *ui_brief(struct ui *ui, const char *format, ...)
{
	SCOPED_TEXT text = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&text, format, arguments);
	va_end(arguments);
	return keep(ui, &ui->drawn, &text);
}

const char *ui_escaped(struct ui *ui, const char *raw)
{
	SCOPED_TEXT text = { 0 };

	text_escape(&text, raw, ESCAPE_TERMINAL);
	return keep(ui, &ui->drawn, &text);
}

struct explore_state *ui_step(struct ui *ui)
{
	ui_check(ui, vec_push(&ui->history, ui->place));
	return &ui->place.state;
}

bool ui_go_back(struct ui *ui)
{
	if (!ui->history.count)
		return false;
	ui->place = ui->history.at[--ui->history.count];
	return true;
}

static bool is_among(const char *name, const char *names)
{
	const char *found = strstr(names, name);

	return found && found[-1] == ' ' && found[strlen(name)] == ' ';
}

void ui_set(struct ui *ui, const char *member, const char *value)
{
	struct explore_state *state = ui_step(ui);

	*explore_state_member(state, member) = value && *value ? ui_keep(ui, "%s", value) : NULL;
	if (is_among(member, " comm "))
		state->pid = NULL;
	if (is_among(member, " comm pid "))
		state->tid = NULL;
	/* Other rows have other fields and columns. */
	if (is_among(member, " event "))
		state->where = state->weight = state->field = state->value = NULL;
	if (is_among(member, " event diff ratio weight "))
		state->order = NULL;
	if (is_among(member, " order search "))
		ui->place.cursors[TAB_FUNCTIONS] = (struct list_cursor){ 0 };
	if (is_among(member, " fn "))
		ui->place.cursors[TAB_CALLS] = ui->place.cursors[TAB_SOURCE] =
			(struct list_cursor){ 0 };
	/* The frames of a zoom may be gone, or spelled otherwise. */
	if (!is_among(member, " zoom search order fn window time diff weight "))
		state->zoom = NULL;
}

void ui_select(struct ui *ui, const char *field, const char *value)
{
	if (is_among(field, " comm pid tid ")) {
		ui_set(ui, field, value);
		return;
	}
	ui_set(ui, "value", value);
	ui->place.state.field = ui_keep(ui, "%s", field);
}

static struct pidx_error *take_option(struct ui *ui, struct place *place, const char *name,
				      const char *value)
{
	const struct option_entry *entry = option_find(FOR_PQUERY, name);

	if (!entry)
		return error_usage("pquery has no option --%s", name);
	if (value && !option_takes_value(entry))
		return error_usage("--%s takes no value", name);
	if (!value && option_takes_value(entry) && entry->form == VALUE_REQUIRED)
		return error_usage("--%s needs a value", name);
	return place_take(place, &ui->strings, entry, value);
}

bool ui_take_option(struct ui *ui, struct place *place, const char *name, const char *value)
{
	struct pidx_error *error = take_option(ui, place, name, value);
	bool is_taken = !error;

	if (error)
		ui->remark = ui_keep(ui, "%s", pidx_error_message(error));
	pidx_error_free(error);
	return is_taken;
}

static struct pidx_error *amend(vec_parameter *parameters, const struct amendment *amendment)
{
	size_t kept = 0;

	vec_each(parameter, parameters)
		if (strcmp(parameter->name, amendment->name) != 0)
			parameters->at[kept++] = *parameter;
	parameters->count = kept;
	return amendment->drops ? NULL
				: vec_push(parameters,
					   (struct parameter){ amendment->name, amendment->value });
}

static struct pidx_error *ask(struct ui *ui, const struct explore_state *state, enum panel panel,
			      const struct amendment *amendments, const struct sheet **out)
{
	SCOPED(question_deinit) struct question question = { 0 };

	TRY(panel_question(ui->source, state, panel, &question));
	if (!question.parameters.count)
		return NULL;
	TRY(vec_append(&question.parameters, ui->place.extras, ui->place.extra_count));
	/* Such rows have events of their own. */
	if (place_has_other_mode(&ui->place) && !state->event)
		TRY(amend(&question.parameters, &(struct amendment){ "event", .drops = true }));
	for (; amendments && amendments->name; amendments++)
		TRY(amend(&question.parameters, amendments));
	return asker_want(&ui->asker, &question.parameters, out);
}

const struct sheet *ui_ask(struct ui *ui, const struct explore_state *state, enum panel panel,
			   const struct amendment *amendments)
{
	const struct sheet *sheet = NULL;

	ui_check(ui, ask(ui, state, panel, amendments, &sheet));
	return sheet;
}

const struct sheet *ui_ask_twice(struct ui *ui, enum panel panel, const struct amendment *quick,
				 const struct amendment *exact)
{
	const struct sheet *first =
		ui->is_large ? ui_ask(ui, &ui->place.state, panel, quick) : NULL;
	const struct sheet *last = ui_ask(ui, &ui->place.state, panel, exact);
	bool is_missing = last && (last->state == SHEET_AWAITED || last->state == SHEET_CANCELLED);

	return is_missing && first && first->state == SHEET_READY ? first : last;
}

struct pen ui_pen(const struct ui *ui, int y)
{
	return (struct pen){ y, .end = ui->width, .has_utf8 = ui->terminal.has_utf8 };
}

const char *ui_take_line(struct ui *ui, const char **text, int columns)
{
	const char *start = *text;
	size_t most = columns > 4 ? (size_t)columns : 4, length = strnlen(start, most + 1);

	if (length > most) {
		for (length = most; length > most / 2 && start[length] != ' ';)
			length--;
		length = start[length] == ' ' ? length : most;
		while (length > 1 && (start[length] & 0xc0) == 0x80)
			length--;
	}
	*text += length + (start[length] == ' ');
	return ui_brief(ui, "%.*s", (int)length, start);
}

void ui_say(struct ui *ui, unsigned style, const char *text)
{
	for (int y = ui->top + 1; *text && y < ui->bottom; y++) {
		struct pen pen = ui_pen(ui, y);

		pen.x = 2;
		pen_text(&pen, style, ui_take_line(ui, &text, ui->width - 4));
	}
}

const char *ui_excuse(const struct sheet *sheet)
{
	if (sheet->state == SHEET_READY)
		return "Nothing matches.";
	return sheet->state == SHEET_AWAITED ? "Asking..." : sheet->note ? sheet->note : "";
}

bool ui_show(struct ui *ui, const struct sheet *sheet)
{
	ui->sheet = ui->offered[0] = sheet;
	if (sheet && !sheet->lines.count)
		ui_say(ui, sheet->state == SHEET_FAILED ? TONE_HOT : TONE_PLAIN, ui_excuse(sheet));
	return sheet && sheet->lines.count;
}
