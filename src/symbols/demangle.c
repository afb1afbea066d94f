#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct printing {
	struct text *out;
	jmp_buf too_long;
};

typedef int demangler(const char *mangled, int options, demangle_callbackref take, void *context);

/* A name can refer to its own parts, and so double every few bytes. libiberty cannot be told to
 * stop; in this form it works on the stack, so it can be left. */
static void take_piece(const char *piece, size_t size, void *context)
{
	struct printing *printing = context;

	if (printing->out->size + size > LONGEST_NAME || printing->out->failed)
		longjmp(printing->too_long, 1);
	if (size)
		text_append(printing->out, piece, size);
}

static bool run(demangler *print, const char *mangled, int options, struct text *out)
{
	struct printing printing = { .out = out };

	out->size = 0;
	if (setjmp(printing.too_long))
		return false;
	return print(mangled, options, take_piece, &printing);
}

/*
 * In a Rust name, FG and DG begin a count of lifetimes, and libiberty may count to 2^64 without
 * printing a byte. Z is not valid there, so a name that still reads with it has those letters only
 * inside words.
 */
static bool has_huge_count(const char *mangled, struct text *scratch)
{
	SCOPED_TEXT probe = { 0 };

	for (const char *at = mangled; starts_with(mangled, "_R") && (at = strchr(at + 1, 'G'));) {
		if (!strchr("FD", at[-1]) || memchr(at, '_', strnlen(at, 4)))
			continue;
		if (!probe.size)
			text_set(&probe, "%s", mangled);
		if (probe.failed)
			return true;
		probe.bytes[at - mangled] = 'Z';
	}
	return probe.size && !run(rust_demangle_callback, probe.bytes, 0, scratch);
}

bool demangle(const char *symbol, enum demangle_form form, struct text *out)
{
	/* ppc64 puts a dot before an entry point. Versions and "@plt" follow the mangled part. */
	const char *start = symbol + (symbol[0] == '.');
	bool full = form == DEMANGLE_FULL;
	SCOPED_TEXT copy = { 0 };

	if (!starts_with(start, "_Z") && !starts_with(start, "_R"))
		return false;
	const char *suffix = strchrnul(start, '@');
	const char *mangled = text_set(&copy, "%.*s", (int)(suffix - start), start);

	if (has_huge_count(mangled, out))
		return false;
	if (!run(rust_demangle_callback, mangled, full ? DMGL_VERBOSE : 0, out) &&
	    !run(cplus_demangle_v3_callback, mangled, full ? DMGL_PARAMS | DMGL_ANSI : 0, out))
		return false;
	text_puts(out, starts_with(suffix, "@plt") ? suffix : "");
	text_string(out);
	return true;
}
