#include "symbols/search_log.h"

#include "base/file.h"

void search_log_deinit(struct search_log *log)
{
	text_deinit(&log->source);
	text_deinit(&log->tried);
	text_deinit(&log->warning);
	vec_each(file, &log->files)
		free(file->path);
	vec_deinit(&log->files);
}

void search_log_tried(struct search_log *log, const char *format, ...)
{
	SCOPED_TEXT line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&line, format, arguments);
	va_end(arguments);
	text_escape(&log->tried, text_string(&line), ESCAPE_TERMINAL);
	text_putc(&log->tried, '\n');
}

void search_log_refuse(struct search_log *log, const char *path, const char *format, ...)
{
	SCOPED_TEXT reason = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&reason, format, arguments);
	va_end(arguments);
	search_log_tried(log, "%s: %s", path, text_string(&reason));
	if (log->trust == TRUST_NOT_FOUND)
		log->trust = TRUST_REFUSED;
}

struct pidx_error *search_log_error(struct search_log *log, struct pidx_error *error)
{
	if (error)
		search_log_tried(log, "%s", pidx_error_message(error));
	return error_forgive(error);
}

static struct noted_file *note(struct search_log *log, const char *path)
{
	vec_each(file, &log->files)
		if (strcmp(file->path, path) == 0)
			return file;
	struct noted_file file = { strdup(path), path_stamp(path), false };
	struct pidx_error *error = file.path ? vec_push(&log->files, file) : error_no_memory();

	if (!error)
		return &log->files.at[log->files.count - 1];
	pidx_error_free(error);
	free(file.path);
	log->tried.failed = true;
	return NULL;
}

void search_log_note_file(struct search_log *log, const char *path)
{
	note(log, path);
}

void search_log_use_file(struct search_log *log, const char *path)
{
	vec_each(file, &log->files)
		file->used |= strcmp(file->path, path) == 0;
}

static void append(struct text *text, const struct text *more)
{
	if (more->size)
		text_append(text, more->bytes, more->size);
}

void search_log_join(struct search_log *log, const struct search_log *other)
{
	if (other->source.size && (!log->source.size || other->trust < log->trust)) {
		log->trust = other->trust;
		log->doubt = other->doubt;
	} else if (!log->source.size && other->trust > log->trust) {
		log->trust = other->trust;
	}
	text_puts(&log->source, log->source.size && other->source.size ? " and " : "");
	append(&log->source, &other->source);
	append(&log->tried, &other->tried);
	if (!log->warning.size)
		append(&log->warning, &other->warning);
	vec_each(file, &other->files) {
		struct noted_file *own = note(log, file->path);

		if (own)
			*own = (struct noted_file){ own->path, file->stamp, file->used };
	}
}
