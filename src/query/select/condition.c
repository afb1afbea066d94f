#include "query/select/condition.h"

#include "query/model/field_names.h"
#include "query/model/tuples.h"
#include "where/where.h"

#include <fnmatch.h>

/* The numbers that pass, as field_ordered has them. None if `first` is above `last`. */
struct number_test {
	struct span range;
	bool inverted;
	uint64_t bits; /* of & */
};

/* A string is tested when it is first met. */
struct string_test {
	struct tuples met; /* its lock also guards the verdicts */
	VEC(bool) verdicts;
};

struct condition {
	const struct where_node *node;
	struct condition *first, *next;
	struct field field;
	struct number_test numbers;
	struct string_test strings;
};

/* One thread's work on a block. */
struct decider {
	const struct picked *picked;
	struct stored_values *values;
	const char *loaded; /* the name of the field that those are of */
};

/* A constant among the values of a field, of which it may lie outside. */
struct constant {
	int outside; /* -1 below all, 1 above all */
	uint64_t ordered;
};

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth
void condition_free(struct condition *condition)
{
	for (struct condition *next; condition; condition = next) {
		next = condition->next;
		condition_free(condition->first);
		tuples_deinit(&condition->strings.met);
		vec_deinit(&condition->strings.verdicts);
		free(condition);
	}
}

static uint64_t bits_of(const struct where_value *value)
{
	return value->negative ? -value->magnitude : value->magnitude;
}

static struct constant place_constant(const struct field *field, const struct where_value *value)
{
	bool is_signed = field->type == PIDX_TYPE_SIGNED;

	if (value->negative ? !is_signed : is_signed && value->magnitude > INT64_MAX)
		return (struct constant){ .outside = value->negative ? -1 : 1 };
	return (struct constant){ .ordered = field_ordered(field, bits_of(value)) };
}

static struct number_test make_test(enum where_operator op, struct constant constant)
{
	const struct span none = { 1, 0 }, all = { 0, UINT64_MAX };
	struct span equal = { constant.ordered, constant.ordered },
		    at_most = { 0, constant.ordered }, at_least = { constant.ordered, UINT64_MAX };

	if (constant.outside) {
		equal = none;
		at_most = constant.outside > 0 ? all : none;
		at_least = constant.outside > 0 ? none : all;
	}
	switch (op) {
	case WHERE_AT_MOST:
	case WHERE_GREATER:
		return (struct number_test){ at_most, .inverted = op == WHERE_GREATER };
	case WHERE_AT_LEAST:
	case WHERE_LESS:
		return (struct number_test){ at_least, .inverted = op == WHERE_LESS };
	default:
		return (struct number_test){ equal, .inverted = op == WHERE_UNEQUAL };
	}
}

static struct pidx_error *bind_number(const char *text, struct condition *condition)
{
	const struct where_node *node = condition->node;
	const struct field *field = &condition->field;
	struct where_value value = node->value;
	bool is_number = value.kind != WHERE_STRING && value.kind != WHERE_WORD;

	if (node->op == WHERE_GLOB)
		return where_error(text, node->op_place, "~ is for strings, and %s is a number",
				   field->name);
	/* Times are shown in seconds, and so they are typed. */
	if (field->type == PIDX_TYPE_TIME && value.kind != WHERE_DURATION &&
	    !parse_fixed(bytes_of(value.text), 9, &value.magnitude))
		return where_error(text, value.place, "%s is a time in seconds, such as 1234.5",
				   field->name);
	if (field->type != PIDX_TYPE_TIME && !is_number)
		return where_error(
			text, value.place,
			"%s is a number, and this is no whole number of 64 bits%s", field->name,
			field->type == PIDX_TYPE_ADDRESS ? "; write 0x before hexadecimal" : "");
	condition->numbers = make_test(node->op, place_constant(field, &value));
	condition->numbers.bits = bits_of(&value);
	return NULL;
}

static struct pidx_error *bind_comparison(const struct field_scope *scope,
					  struct condition *condition)
{
	const struct where_node *node = condition->node;
	const char *text = scope->plan->query.where;
	struct pidx_error *error =
		field_find(scope, bytes_of(node->field), FIELD_SPELLED_OUT, &condition->field);

	if (error && pidx_error_kind(error) == PIDX_USAGE) {
		struct pidx_error *placed =
			where_error(text, node->field_place, "%s", pidx_error_message(error));

		pidx_error_free(error);
		return placed;
	}
	TRY(error);
	TRY(field_prepare(&condition->field));
	if (condition->field.type != PIDX_TYPE_STRING)
		return bind_number(text, condition);
	if (node->op != WHERE_EQUAL && node->op != WHERE_UNEQUAL && node->op != WHERE_GLOB)
		return where_error(text, node->op_place,
				   "%s is a string, which takes only ==, != and ~", node->field);
	return NULL;
}

static struct pidx_error *bind(const struct field_scope *scope, const struct where_node *node,
			       struct condition **out, unsigned *needs)
{
	for (; node; node = node->next, out = &(*out)->next) {
		*out = calloc(1, sizeof(**out));
		if (!*out)
			return error_no_memory();
		(*out)->node = node;
		if (node->kind == WHERE_COMPARISON) {
			TRY(bind_comparison(scope, *out));
			*needs |= (*out)->field.kind->needs;
		}
		TRY(bind(scope, node->first, &(*out)->first, needs));
	}
	return NULL;
}

struct pidx_error *condition_bind(const struct field_scope *scope, struct condition **out,
				  unsigned *needs)
{
	return error_in(bind(scope, scope->plan->where, out, needs), "--where");
}

bool condition_may_hold(const struct condition *condition, size_t event)
{
	bool needs_all = condition->node->kind == WHERE_AND;

	if (condition->node->kind == WHERE_COMPARISON)
		return field_is_of_event(&condition->field, event);
	if (condition->node->kind == WHERE_NOT)
		return true;
	for (const struct condition *part = condition->first; part; part = part->next)
		if (condition_may_hold(part, event) != needs_all)
			return !needs_all;
	return needs_all;
}

static void test_numbers(const struct condition *condition, const struct decider *decider,
			 bool *restrict holds)
{
	const struct number_test test = condition->numbers;
	const struct picked *picked = decider->picked;
	const struct stored_values *values = decider->values;
	uint64_t flip = field_ordered(&condition->field, 0);
	bool of_bits = condition->node->op == WHERE_ANY_BIT;

	for (size_t i = 0; i < picked->count; i++) {
		size_t row = picked->rows[i];
		uint64_t value = values->at[row];
		bool within =
			((value ^ flip) >= test.range.first) & ((value ^ flip) <= test.range.last);

		holds[i] = values->has[row] &
			   (of_bits ? (value & test.bits) != 0 : within != test.inverted);
	}
}

static bool string_passes(const struct where_node *node, const char *string)
{
	if (node->op == WHERE_GLOB)
		return fnmatch(node->value.text, string, 0) == 0;
	return (strcmp(node->value.text, string) == 0) == (node->op == WHERE_EQUAL);
}

static struct pidx_error *test_strings(struct condition *condition, const struct decider *decider,
				       bool *holds)
{
	struct string_test *test = &condition->strings;
	SCOPED(vec_deinit) vec_u32 numbers = { 0 };
	struct pidx_value value;

	TRY(vec_resize(&numbers, decider->picked->count));
	TRY(tuples_extend(&test->met, decider->picked, decider->values, numbers.at));
	SCOPED_LOCK(&test->met.lock);

	while (test->verdicts.count < test->met.all.count) {
		struct tuple_end end = tuples_end(&test->met, (uint32_t)test->verdicts.count + 1);

		TRY(field_cell(&condition->field, end.has, end.value, &value));
		TRY(vec_push(&test->verdicts,
			     end.has && string_passes(condition->node, value.string)));
	}
	for (size_t i = 0; i < numbers.count; i++)
		holds[i] = test->verdicts.at[numbers.at[i] - 1];
	return NULL;
}

static struct pidx_error *compare(struct condition *condition, struct decider *decider, bool *holds)
{
	if (decider->loaded != condition->field.name)
		TRY(field_load(&condition->field, decider->picked, decider->values));
	decider->loaded = condition->field.name;
	if (condition->field.type == PIDX_TYPE_STRING)
		return test_strings(condition, decider, holds);
	test_numbers(condition, decider, holds);
	return NULL;
}

/* Sets a flag for each picked row. */
static struct pidx_error *decide(struct condition *condition, struct decider *decider, bool *holds)
{
	size_t count = decider->picked->count;
	enum where_kind kind = condition->node->kind;
	SCOPED_VEC(bool) also = { 0 };

	if (kind == WHERE_COMPARISON)
		return compare(condition, decider, holds);
	TRY(decide(condition->first, decider, holds));
	for (size_t i = 0; kind == WHERE_NOT && i < count; i++)
		holds[i] = !holds[i];
	/* The rest is not read once it can change no row. */
	for (struct condition *part = condition->first->next;
	     part && memchr(holds, kind == WHERE_AND, count); part = part->next) {
		TRY(vec_resize(&also, count));
		TRY(decide(part, decider, also.at));
		for (size_t i = 0; i < count; i++)
			holds[i] =
				kind == WHERE_AND ? holds[i] & also.at[i] : holds[i] | also.at[i];
	}
	return NULL;
}
// NOLINTEND(misc-no-recursion)

struct pidx_error *condition_pick(struct condition *condition, struct picked *picked)
{
	SCOPED(release_memory) struct stored_values *values = NULL;
	bool holds[BLOCK_ROWS] = { 0 };

	if (!picked->count)
		return NULL;
	TRY(field_room(&values));
	TRY(decide(condition, &(struct decider){ picked, values, NULL }, holds));
	KEEP(picked, holds[i]);
	return NULL;
}
