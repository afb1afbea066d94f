#include "symbols/demangle.h"

#include "base/parse.h"
#include "symbols/demangle_alloc.h"
#include "symbols/demangle_cost.h"
#include "symbols/demangle_java.h"
#include "symbols/libiberty.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdlib.h>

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

static bool demangle_rust_or_cxx(const char *mangled, bool full, struct text *out)
{
	int options = full ? DMGL_PARAMS | DMGL_ANSI : 0;
	/* Rust's old scheme is C++'s, with a hash as the last part. */
	bool may_be_rust = mangled[1] == 'R' || memmem(mangled, strlen(mangled), "17h", 3);

	return !has_huge_count(mangled, out) &&
	       ((may_be_rust &&
		 run(rust_demangle_callback, mangled, full ? DMGL_VERBOSE : 0, out)) ||
		(cxx_is_affordable(mangled, options) &&
		 run(cplus_demangle_v3_callback, mangled, options, out)));
}

/* Where the last list in parentheses begins, if only qualifiers such as " const" follow it. */
static size_t length_without_parameters(const char *name)
{
	const char *at = strrchr(name, ')');
	size_t depth = 0;

	if (!at || (at[1] && at[1] != ' '))
		return strlen(name);
	for (; at > name; at--) {
		depth += (size_t)((*at == ')') - (*at == '('));
		if (!depth)
			return (size_t)(at - name);
	}
	return strlen(name);
}

/* As libiberty writes gcc's suffixes after a C++ name. */
static void put_clone_suffix(struct text *out, const char *suffix, bool full)
{
	if (*suffix && full)
		text_printf(out, " [clone %s]", suffix);
}

static bool demangle_d(const char *mangled, bool full, struct text *out)
{
	const char *suffix = strchrnul(mangled, '.'),
		   *stem = text_set(out, "%.*s", (int)(suffix - mangled), mangled);
	SCOPED(release_memory)
	char *name = d_is_affordable(stem) ? demangle_allocating(dlang_demangle, stem) : NULL;

	if (!name || strlen(name) > LONGEST_NAME)
		return false;
	text_set(out, "%.*s", (int)(full ? strlen(name) : length_without_parameters(name)), name);
	put_clone_suffix(out, suffix, full);
	return true;
}

/* A module and a member, which ends in a number unless it is one that every module has. */
static bool is_ocaml(const char *symbol)
{
	if (!starts_with(symbol, "caml") || symbol[4] < 'A' || symbol[4] > 'Z')
		return false;
	const char *double_bar = strstr(symbol, "__"),
		   *member = double_bar ? double_bar : strpbrk(symbol, ".$"),
		   *end = strchr(symbol, '\0') - (ends_with(symbol, "_code") ? 5 : 0),
		   *number = end;

	while (isdigit((unsigned char)number[-1]))
		number--;
	return member && ((number < end && number[-1] == '_' && number - 1 > member + 1) ||
			  ends_with(member, "entry") || ends_with(member, "code_begin") ||
			  ends_with(member, "code_end"));
}

static void demangle_ocaml(const char *mangled, struct text *out)
{
	out->size = 0;
	for (const char *at = mangled + strlen("caml"); *at; at++) {
		uint64_t code;

		if (starts_with(at, "__")) {
			text_putc(out, '.');
			at++;
		} else if (*at == '$' && at[1] && at[2] &&
			   parse_hex((struct bytes){ (const uint8_t *)at + 1, 2 }, &code) && code) {
			text_putc(out, (char)code);
			at += 2;
		} else {
			text_putc(out, *at);
		}
	}
}

static bool demangle_stem(const char *mangled, bool full, struct text *out)
{
	if (is_mangled(mangled))
		return demangle_rust_or_cxx(mangled, full, out);
	if (mangled[0] == '_')
		return demangle_d(mangled, full, out);
	if (mangled[0] == 'L')
		return demangle_java(mangled, full, out);
	if (!is_ocaml(mangled))
		return false;
	demangle_ocaml(mangled, out);
	return true;
}

/* Overloads end in "__2" and the like, which libiberty drops. */
static bool demangle_ada(const char *mangled, bool full, struct text *out)
{
	const char *suffix = strchrnul(mangled, '.'), *number = suffix,
		   *attribute = strpbrk(mangled, "SD");

	/* These letters stand for long words, and libiberty has room for one. */
	if (attribute && strpbrk(attribute + 1, "SD"))
		return false;
	SCOPED(release_memory)
	char *name = demangle_allocating(ada_demangle,
					 text_set(out, "%.*s", (int)(suffix - mangled), mangled));

	if (!name || name[0] == '<')
		return false;
	while (number > mangled && isdigit((unsigned char)number[-1]))
		number--;
	text_set(out, "%s", name);
	if (full && number < suffix && number - mangled > 2 && starts_with(number - 2, "__"))
		text_append(out, number - 2, (size_t)(suffix - number) + 2);
	put_clone_suffix(out, suffix, full);
	return true;
}

bool demangle(const char *symbol, const struct ada_units *ada, enum demangle_form form,
	      struct text *out)
{
	/* ppc64 puts a dot before an entry point. Versions and "@plt" follow the mangled part. */
	const char *start = symbol + (symbol[0] == '.');
	bool is_ada = ada && ada_units_hold(ada, start);
	SCOPED_TEXT copy = { 0 };

	if (!is_ada && !is_mangled(start) && !starts_with(start, "_D") && start[0] != 'L' &&
	    !starts_with(start, "caml"))
		return false;
	const char *suffix = strchrnul(start, '@');
	const char *mangled =
		*suffix ? text_set(&copy, "%.*s", (int)(suffix - start), start) : start;

	if (!(is_ada ? demangle_ada : demangle_stem)(mangled, form == DEMANGLE_FULL, out))
		return false;
	text_puts(out, starts_with(suffix, "@plt") ? suffix : "");
	text_string(out);
	return true;
}
