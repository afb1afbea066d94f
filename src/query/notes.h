/* What the user is told beside the answer. */
#pragma once

#include "base/text.h"

static inline MUST PRINTF(2) struct pidx_error *notes_add(struct text *notes, const char *format,
							  ...)
{
	va_list arguments;

	text_puts(notes, notes->size ? "; " : "");
	va_start(arguments, format);
	text_vprintf(notes, format, arguments);
	va_end(arguments);
	return text_check(notes);
}
