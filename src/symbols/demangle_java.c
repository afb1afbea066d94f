#include "symbols/demangle_java.h"

/* Returns what follows the type's descriptor, or NULL if there is none. */
static const char *put_type(const char *at, struct text *out)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const words[] = { "byte", "char",  "double", "float",  "int",
					     "long", "short", "void",	"boolean" };
	size_t dimensions = strspn(at, "[");
	const char *letter = at[dimensions] ? strchr(letters, at[dimensions]) : NULL;

	at += dimensions;
	if (letter) {
		text_puts(out, words[letter - letters]);
	} else if (*at == 'L' && strchr(at, ';')) {
		while (*++at != ';')
			text_append(out, *at == '/' ? "." : at, 1);
	} else {
		return NULL;
	}
	for (; dimensions; dimensions--)
		text_puts(out, "[]");
	return at + 1;
}

bool demangle_java(const char *symbol, bool with_result, struct text *out)
{
	const char *close = strrchr(symbol, ')'), *at, *open;

	out->size = 0;
	if (!close || !(at = put_type(close + 1, out)) || *at)
		return false;
	text_putc(out, ' ');
	out->size = with_result ? out->size : 0;
	if (!(at = put_type(symbol, out)) || !(open = strchr(at, '(')) || open == at)
		return false;
	/* perf joins <init> to its class without a dot. */
	text_printf(out, "%s%.*s", *at == '<' ? "" : ".", (int)(open + 1 - at), at);
	for (at = open + 1; at && at < close; at = put_type(at, out))
		text_puts(out, at == open + 1 ? "" : ", ");
	text_putc(out, ')');
	return at == close;
}
