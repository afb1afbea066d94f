#include "unit.h"

#include "symbols/demangle.h"

/* NULL where it is to stay as it is. */
static void expect_names(const char *symbol, const char *brief, const char *full)
{
	SCOPED_TEXT name = { 0 };

	assert_string_equal(demangle(symbol, NULL, DEMANGLE_SHORT, &name) ? name.bytes : "",
			    brief ? brief : "");
	assert_string_equal(demangle(symbol, NULL, DEMANGLE_FULL, &name) ? name.bytes : "",
			    full ? full : "");
}

static const char *const examples[][3] = {
	{ "_ZN4shop3buyEi@plt", "shop::buy@plt", "shop::buy(int)@plt" },
	{ "_ZN4shop3buy17h0123456789abcdefE", "shop::buy", "shop::buy::h0123456789abcdef" },
	{ "_RNvCs1_4shop3buy", "shop::buy", "shop[3]::buy" },
	{ "_D4shop4Cart3buyMxFiAyaZv.cold", "shop.Cart.buy",
	  "shop.Cart.buy(int, immutable(char)[]) const [clone .cold]" },
	{ "_Dmain", "D main", "D main" },
	{ "camlShop__$2b$2b_84", "Shop.++_84", "Shop.++_84" },
	{ "camlStdlib__List.map_312", "Stdlib.List.map_312", "Stdlib.List.map_312" },
	{ "camlShop__entry", "Shop.entry", "Shop.entry" },
	{ "Lshop/Cart;buy([[ILjava/util/Map$Entry;J)Z",
	  "shop.Cart.buy(int[][], java.util.Map$Entry, long)",
	  "boolean shop.Cart.buy(int[][], java.util.Map$Entry, long)" },
	{ "Lshop/Cart;<init>()V", "shop.Cart<init>()", "void shop.Cart<init>()" },
};

TEST(each_language_is_demangled)
{
	for (size_t i = 0; i < COUNT_OF(examples); i++)
		expect_names(examples[i][0], examples[i][1], examples[i][2]);
}

TEST(plain_names_stay_as_they_are)
{
	static const char *const names[] = {
		"caml_alloc",	   "camlCase",
		"camlCase_2",	   "camlCase__name",
		"camlCase.part.0", "list__add",
		"_ada_lovely",	   "_DYNAMIC",
		"_Draw",	   "_Reset",
		"_Zero",	   "Load",
		"Loop (a.js)",	   "Lshop/Cart;buy(Q)V",
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		expect_names(names[i], NULL, NULL);
}

static void repeat(struct text *text, const char *piece, int count)
{
	while (count--)
		text_puts(text, piece);
}

/* libiberty would take years for each. */
TEST(symbols_that_double_the_work_stay_mangled)
{
	SCOPED_TEXT symbol = { 0 }, name = { 0 };

	text_set(&symbol, "_Z1fIDpFv1A");
	for (int i = 0; i < 60; i++) {
		static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
		const char pair[] = { '1', digits[i % 36], 0 }, *number = pair + (i < 36);

		text_printf(&symbol, "FS%s_S%s_E", number, number);
	}
	text_puts(&symbol, "EEvv");
	expect_names(text_string(&symbol), NULL, NULL);

	text_set(&symbol, "_Z1fIJJEEEv");
	repeat(&symbol, "Z1gIJJT_T_EEEv", 50);
	text_putc(&symbol, 'i');
	repeat(&symbol, "E1x", 50);
	assert_false(demangle(text_string(&symbol), NULL, DEMANGLE_FULL, &name));

	text_set(&symbol, "_ZN1Acv");
	repeat(&symbol, "T_I", 60);
	text_putc(&symbol, 'i');
	repeat(&symbol, "E", 61);
	text_putc(&symbol, 'v');
	expect_names(text_string(&symbol), NULL, NULL);

	/* Each associative array has the one before it as its key and as its value. */
	text_set(&symbol, "_D1fFHHiii");
	repeat(&symbol, "HQgQi", 60);
	text_puts(&symbol, "Zv");
	expect_names(text_string(&symbol), NULL, NULL);
}

PROPERTY(damaged_symbols_give_a_whole_name_or_none, 3000)
{
	SCOPED(buffer_deinit) struct buffer symbol = { 0 };
	SCOPED_TEXT name = { 0 };

	put_string(&symbol, examples[BELOW(COUNT_OF(examples))][0]);
	mutate(&symbol, random);
	put_int(&symbol, 0, 1);
	if (demangle((const char *)symbol.data, NULL, BELOW(2), &name))
		assert_int_equal(strlen(name.bytes), name.size);
}
