#include "unit.h"

#include "base/shorten.h"

/* A name, and all its shorter forms. */
static const char *const examples[][10] = {
	{ "int& std::map<int, std::basic_string<char> >::operator[](int const&) const",
	  "std::map<int, std::basic_string<char> >::operator[](int const&) const",
	  "std::map<int, std::basic_string<...> >::operator[](int const&) const",
	  "std::map<...>::operator[](int const&) const", "std::map<...>::operator[](...) const",
	  "std::map::operator[]", "map::operator[]", "operator[]" },
	{ "std::operator<< <std::char_traits<char> >", "std::operator<< <std::char_traits<...> >",
	  "std::operator<< <...>", "std::operator<<", "operator<<" },
	{ "(anonymous namespace)::work(long)::{lambda(unsigned)#1}::operator()",
	  "(anonymous namespace)::work(long)::{lambda(...)#1}::operator()",
	  "(anonymous namespace)::work(...)::{lambda(...)#1}::operator()",
	  "(anonymous namespace)::work::{lambda(...)#1}::operator()",
	  "work::{lambda(...)#1}::operator()" },
	{ "std::operator+<char, std::allocator<char> >",
	  "std::operator+<char, std::allocator<...> >", "std::operator+<...>", "std::operator+",
	  "operator+" },
	{ "operator new(unsigned long)@plt", "operator new(...)@plt", "operator new@plt" },
	{ "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "alloc::vec::Vec<T,A>::drop",
	  "alloc::vec::Vec::drop", "vec::Vec::drop", "Vec::drop", "drop" },
	{ "core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place::<...>",
	  "core::ptr::drop_in_place", "ptr::drop_in_place", "drop_in_place" },
	{ "std::rt::lang_start::{{closure}}", "rt::lang_start::{{closure}}",
	  "lang_start::{{closure}}" },
	{ "java.lang.Object java.util.HashMap.merge(java.lang.Object, int[])",
	  "java.util.HashMap.merge(java.lang.Object, int[])", "java.util.HashMap.merge(...)",
	  "java.util.HashMap.merge", "util.HashMap.merge", "HashMap.merge", "merge" },
	{ "shop.Cart<init>()", "shop.Cart<init>", "Cart<init>" },
	{ "github.com/a/b/pkg.(*Tree[go.shape.int]).Walk.func1",
	  "github.com/a/b/pkg.(*Tree[...]).Walk.func1", "pkg.(*Tree[...]).Walk.func1",
	  "(*Tree[...]).Walk.func1", "Walk.func1" },
	{ "JS:*parse /app/lib/w.js:1:15", "JS:*parse w.js:1:15", "JS:*parse" },
	{ "JS:~ /app/lib/w.js:1:15", "JS:~ w.js:1:15" },
	{ "py::<module>:/app/main.py", "py::<module>:main.py", "py::<module>", "<module>" },
	{ "tcp_sendmsg.part.0" },
	{ "libc.so.6+0x2724a" },
	{ "[libc.so.6]" },
};

TEST(names_lose_what_says_least_first)
{
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		SCOPED(short_forms_deinit) struct short_forms forms = { .name = examples[i][0] };

		for (const char *const *wanted = examples[i] + 1; *wanted; wanted++) {
			SCOPED_TEXT fitted = { 0 };
			const char *form = short_forms_next(&forms);

			assert_string_equal(form ? form : "", *wanted);
			shorten_name(examples[i][0], strlen(*wanted), &fitted);
			assert_string_equal(text_string(&fitted), *wanted);
		}
		assert_null(short_forms_next(&forms));
	}
}

PROPERTY(any_name_is_made_to_fit, 3000)
{
	static const char *const pieces[] = { "<", ">",	 "(",  ")",	   "[",	   "]",	   "{",
					      "}", "::", ".",  "operator", " ",	   " as ", "/",
					      ":", ":1", "->", "py::",	   "name", "é",	   "名" };
	SCOPED_TEXT name = { 0 }, fitted = { 0 }, escaped = { 0 };
	size_t columns = BELOW(30);

	for (uint64_t left = BELOW(25); left; left--)
		text_puts(&name, pieces[BELOW(COUNT_OF(pieces))]);
	shorten_name(text_string(&name), columns, &fitted);
	assert_in_range(text_columns(text_string(&fitted)), 0, columns);
	if (text_columns(text_string(&name)) <= columns)
		assert_string_equal(text_string(&fitted), text_string(&name));
	/* No character is cut in two. */
	text_escape(&escaped, text_string(&fitted), ESCAPE_TERMINAL);
	assert_string_equal(text_string(&escaped), text_string(&fitted));
}
