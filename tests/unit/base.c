#include "unit.h"

#include "base/background.h"
#include "base/dict.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/parse.h"
#include "base/sort.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <utf8proc.h>

PROPERTY(radix_sort_is_sorted_and_stable, 60)
{
	SCOPED(vec_deinit) vec_keyed items = { 0 }, spare = { 0 };
	uint64_t mask = random_next(random), count = BELOW(2) ? BELOW(60) : BELOW(3000), sum = 0;

	count = BELOW(8) ? count : BELOW(100000);
	mask &= BELOW(2) ? UINT64_MAX : 0x8100000000000810;
	for (uint64_t i = 0; i < count; i++)
		ok(vec_push(&items, (struct keyed){ random_next(random) & mask, i }));
	ok(sort_keyed_with(jobs_for(1 + (unsigned)BELOW(5)), &items, &spare));
	vec_each(item, &items) {
		sum += item->value + 1;
		assert_true(item == items.at || item[-1].key < item->key ||
			    (item[-1].key == item->key && item[-1].value < item->value));
	}
	assert_int_equal(sum, count * (count + 1) / 2);
}

PROPERTY(dict_and_strings_number_each_key_once, 10)
{
	SCOPED_DICT(struct {
		uint64_t key;
		uint32_t offset;
	}) dict = { 0 };
	SCOPED(strings_deinit) struct strings strings = { 0 };
	SCOPED_TEXT name = { 0 };
	bool seen[2000] = { 0 };

	for (int i = 0; i < 5000; i++) {
		uint64_t key = BELOW(COUNT_OF(seen));
		__auto_type entry = dict.at;
		uint32_t offset;

		assert_int_equal(dict_find(&dict, &key) != NULL, seen[key]);
		ok(dict_get(&dict, &key, &entry));
		ok(strings_add(&strings, text_set(&name, "%" PRIu64, key), &offset));
		assert_int_equal(entry->offset, seen[key] ? offset : 0);
		assert_string_equal(strings_at(&strings, offset), name.bytes);
		entry->offset = offset;
		seen[key] = true;
	}
}

PROPERTY(numbers_survive_printing, 200)
{
	uint64_t value = random_next(random) >> BELOW(64), parsed;
	SCOPED_TEXT text = { 0 };

	assert_true(parse_number(bytes_of(text_set(&text, "%" PRIu64, value)), &parsed) &&
		    parsed == value);
	assert_true(parse_number(bytes_of(text_set(&text, "0X%" PRIX64, value)), &parsed) &&
		    parsed == value);
	assert_true(parse_hex(bytes_of(text_set(&text, "%016" PRIx64, value)), &parsed) &&
		    parsed == value);
	text_set(&text, "%" PRIu64 ".%09" PRIu64 "7", value / 1000000000, value % 1000000000);
	assert_true(parse_fixed(bytes_of(text.bytes), 9, &parsed) && parsed == value);
}

PROPERTY(a_full_address_is_read_as_its_digits_are, 2000)
{
	uint8_t digits[16], any = (uint8_t)BELOW(256);
	uint64_t parsed;

	for (size_t i = 0; i < sizeof(digits); i++)
		digits[i] = (uint8_t) "123456789abcdefABCDEF"[BELOW(21)];
	digits[BELOW(sizeof(digits))] = any;
	SCOPED_TEXT text = { 0 };
	struct bytes address = { digits, sizeof(digits) };
	bool is_hex = any && strchr("0123456789abcdefABCDEF", any);

	assert_int_equal(parse_hex(address, &parsed), is_hex);
	if (is_hex)
		assert_true(parsed ==
			    strtoull(text_set(&text, "%.*s", BYTES_ARGUMENTS(address)), NULL, 16));
}

TEST(malformed_numbers_are_refused)
{
	static const char *const bad[] = {
		"",    "0x", "-1", "1 2", "12g", "18446744073709551616", "0x10000000000000000",
		"1e3", "."
	};
	uint64_t value;

	for (size_t i = 0; i < COUNT_OF(bad); i++) {
		assert_false(parse_number(bytes_of(bad[i]), &value));
		assert_false(parse_fixed(bytes_of(bad[i]), 3, &value));
	}
}

PROPERTY(escaped_text_is_valid_and_inert, 500)
{
	static const uint8_t awkward[] = { '"',	 '\\', ';',  '\n', 0x1b, 0x7f, 0xc2, 0x9b,
					   0xe2, 0x80, 0xae, 0xed, 0xa0, 0xf4, 0xff, 'a' };
	enum escape style = (enum escape)BELOW(3);
	char raw[12] = "";
	SCOPED_TEXT out = { 0 };
	utf8proc_int32_t point;

	for (size_t i = 0; i + 1 < sizeof(raw); i++)
		raw[i] = (char)awkward[BELOW(sizeof(awkward))];
	text_escape(&out, raw, style);
	assert_true(out.size >= strlen(raw));
	for (const char *next = text_string(&out); *next;) {
		utf8proc_ssize_t length = utf8proc_iterate((const uint8_t *)next, -1, &point);

		assert_true(length > 0);
		assert_true(point >= ' ' && (point < 0x7f || point > 0x9f) && point != 0x202e);
		assert_false(point == (style == ESCAPE_JSON	? '"'
				       : style == ESCAPE_FOLDED ? ';'
								: 0));
		next += length + (style == ESCAPE_JSON && point == '\\');
	}
}

static struct pidx_error *fail_from_ten(void *context, unsigned worker, size_t item)
{
	(void)worker;
	((bool *)context)[item] = true;
	return item >= 10 ? error_new("item %zu", item) : NULL;
}

struct nest {
	struct jobs jobs;
	size_t inner_count;
	atomic_size_t sum;
	atomic_bool is_working[PARALLEL_MAX], was_wrong;
};

static struct pidx_error *add_item(void *context, unsigned worker, size_t item)
{
	struct nest *nest = context;

	nest->was_wrong |= worker >= nest->jobs.count;
	nest->sum += item + 1;
	return NULL;
}

static struct pidx_error *loop_within(void *context, unsigned worker, size_t item)
{
	struct nest *nest = context;

	nest->was_wrong |= atomic_exchange(&nest->is_working[worker], true) || (!item && worker);
	TRY(parallel_for(nest->jobs, nest->inner_count, add_item, nest));
	nest->is_working[worker] = false;
	return NULL;
}

PROPERTY(nested_loops_share_a_crew_and_run_each_item_once, 40)
{
	SCOPED(jobs_dismiss) struct jobs jobs = jobs_for(1 + (unsigned)BELOW(9));

	ok(jobs_hire(&jobs));
	for (int round = 0; round < 10; round++) {
		struct nest nest = { jobs, .inner_count = BELOW(30) };
		size_t count = BELOW(30);

		ok(parallel_for(jobs, count, loop_within, &nest));
		assert_int_equal(nest.sum, count * nest.inner_count * (nest.inner_count + 1) / 2);
		assert_false(nest.was_wrong);
		if (!BELOW(3))
			jobs_rest(jobs);
	}
}

static struct pidx_error *meet(void *context, unsigned worker, size_t item)
{
	(void)worker;
	(void)item;
	pthread_barrier_wait(context);
	return NULL;
}

/* It would never end if a helper stayed away. */
TEST(all_helpers_come_to_a_loop_that_lasts)
{
	SCOPED(jobs_dismiss) struct jobs jobs = jobs_for(6);
	pthread_barrier_t barrier;

	ok(jobs_hire(&jobs));
	assert_int_equal(pthread_barrier_init(&barrier, NULL, jobs.count), 0);
	for (int round = 0; round < 200; round++) {
		ok(parallel_for(jobs, jobs.count, meet, &barrier));
		ok(parallel_for(jobs, 3, add_item, &(struct nest){ .jobs = jobs }));
	}
	pthread_barrier_destroy(&barrier);
}

TEST(a_parallel_loop_gives_the_earliest_error)
{
	bool ran[1000] = { 0 };
	struct pidx_error *error = parallel_for(jobs_for(4), COUNT_OF(ran), fail_from_ten, ran);

	assert_string_equal(pidx_error_message(error), "item 10");
	assert_true(ran[0] && ran[9] && !ran[999]);
	pidx_error_free(error);
}

PROPERTY(a_word_ends_at_the_first_blank, 2000)
{
	static const char alphabet[] =
		"  \t\n\x01\x1f!aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\x80\xa0\xff";
	char text[40] = "";

	for (size_t i = BELOW(sizeof(text)); i--;)
		text[i] = alphabet[BELOW(sizeof(alphabet) - 1)];
	struct bytes rest = bytes_of(text);

	assert_int_equal(parse_word(&rest).size, strcspn(text, " \t\n"));
}

PROPERTY(detours_do_not_change_a_tidy_path, 200)
{
	static const char *const starts[] = { "", "/", "../", "../../" },
				 *const detours[] = { "", "./", "x/../", "x//y/./../../" },
				 *const names[] = { "a", "..b", "c.", "d e" };
	SCOPED_TEXT plain = { 0 }, winding = { 0 }, tidy = { 0 };

	text_puts(&winding, text_set(&plain, "%s", starts[BELOW(COUNT_OF(starts))]));
	for (size_t left = 1 + BELOW(4); left--;) {
		const char *name = names[BELOW(COUNT_OF(names))];

		text_printf(&plain, "%s%s", name, left ? "/" : "");
		text_printf(&winding, "%s%s%s", detours[BELOW(COUNT_OF(detours))], name,
			    left ? "/" : "");
	}
	assert_string_equal(path_tidy(&tidy, text_string(&winding)), text_string(&plain));
}

enum {
	TREE_OF_TASKS = 100
};

struct task_tree {
	struct background background;
	unsigned runs[TREE_OF_TASKS];
	size_t failing;
};

// NOLINTNEXTLINE(misc-no-recursion): with one job
static struct pidx_error *start_children(void *context, size_t item)
{
	struct task_tree *tree = context;

	tree->runs[item]++;
	for (size_t child = 2 * item + 1; child <= 2 * item + 2 && child < TREE_OF_TASKS; child++)
		TRY(background_start(&tree->background, start_children, tree, child));
	return item == tree->failing ? error_new("task %zu", item) : NULL;
}

PROPERTY(background_tasks_run_once_and_their_error_is_returned_once, 20)
{
	struct task_tree tree = { .failing = TREE_OF_TASKS };

	SCOPED(jobs_dismiss) struct jobs jobs = jobs_for(1 + (unsigned)BELOW(5));

	ok(jobs_hire(&jobs));
	background_init(&tree.background, jobs);
	ok(background_start(&tree.background, start_children, &tree, 0));
	ok(background_wait(&tree.background));
	for (size_t i = 0; i < TREE_OF_TASKS; i++)
		assert_int_equal(tree.runs[i], 1);

	tree.failing = 7;
	struct pidx_error *error = background_start(&tree.background, start_children, &tree, 0);

	error = error ? error : background_wait(&tree.background);
	assert_non_null(error);
	assert_string_equal(pidx_error_message(error), "task 7");
	pidx_error_free(error);
	ok(background_wait(&tree.background));
	background_deinit(&tree.background);
}
