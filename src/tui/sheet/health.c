#include "explore/remedy.h"
#include "tui/sheet/make.h"

#include <pidx/output.h>

void health_command(const struct explore_source *source, struct text *out)
{
	text_puts(out, "pidx health ");
	text_shell_word(out, source->path);
	if (!source->base)
		return;
	text_puts(out, "; pidx health ");
	text_shell_word(out, source->base_path);
}

static struct pidx_error *add_text(struct sheet *sheet, const char *text, enum tone tone)
{
	return sheet_add_line(
		sheet,
		(struct sheet_line){ .id = sheet->lines.count + 1, .name = text, .tone = tone });
}

static struct pidx_error *add_report(struct sheet *sheet, struct pidx_index *index)
{
	SCOPED(release_memory) char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		return error_no_memory();
	struct pidx_error *error = pidx_write_health(index, &(struct pidx_style){ 0 }, stream);

	if (fclose(stream) && !error)
		error = error_no_memory();
	TRY(error);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		TRY(add_text(sheet, sheet_keep(sheet, line), TONE_PLAIN));
	return NULL;
}

static void release_health(struct pidx_health **health)
{
	pidx_health_free(*health);
}

static struct pidx_error *add_commands(struct sheet *sheet, struct pidx_index *index)
{
	SCOPED(release_health) struct pidx_health *health = NULL;
	SCOPED_TEXT heading = { 0 };

	TRY(pidx_index_health(index, &health));
	for (size_t i = 0; i < health->finding_count; i++) {
		const struct pidx_finding *finding = &health->findings[i];
		const char *path = finding_path(health, finding);

		finding_command(index, finding, &sheet->scratch);
		if (!sheet->scratch.size)
			continue;
		struct sheet_line command = { .name = "", .command = sheet_take(sheet) };

		text_set(&heading, "To mend %s %s:", finding->kind,
			 *path ? path : finding->subject);
		TRY(add_text(sheet, sheet_escape(sheet, text_string(&heading)), TONE_WARM));
		command.id = sheet->lines.count + 1;
		TRY(sheet_add_line(sheet, command));
	}
	return text_check(&heading);
}

static struct pidx_error *add_index(struct sheet *sheet, struct pidx_index *index, const char *path)
{
	TRY(add_text(sheet, sheet_escape(sheet, path), TONE_WAITING));
	TRY(add_report(sheet, index));
	return add_commands(sheet, index);
}

struct pidx_error *sheet_of_health(struct sheet *sheet, const struct explore_source *source)
{
	TRY(add_index(sheet, source->index, source->path));
	if (!source->base)
		return NULL;
	TRY(add_text(sheet, "", TONE_PLAIN));
	TRY(add_text(sheet, "The base of the comparison:", TONE_WAITING));
	return add_index(sheet, source->base, source->base_path);
}
