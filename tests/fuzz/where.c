/* An expression of --where: parsed, and then asked of an index. */
#include "where/where.h"
#include "base/text.h"
#include "harness.h"

// NOLINTNEXTLINE(misc-no-recursion)
static void check_node(const struct where_node *node, struct where_place within, unsigned depth)
{
	size_t operands = 0;

	/* A pair of brackets may hold both an || and an && below it. */
	expect(depth <= 2 * (WHERE_DEEPEST + 1));
	expect(node->place.start >= within.start &&
	       node->place.start + node->place.size <= within.start + within.size);
	for (const struct where_node *operand = node->first; operand; operand = operand->next) {
		check_node(operand, node->place, depth + 1);
		operands++;
	}
	expect(node->kind == WHERE_COMPARISON ? !operands && *node->field && node->value.text
	       : node->kind == WHERE_NOT      ? operands == 1
					      : operands > 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED_ARENA arena = { 0 };
	SCOPED_TEXT copy = { 0 };
	const struct where_node *root;
	struct pidx_index *index;

	if (size)
		text_append(&copy, data, size);
	const char *text = text_string(&copy);
	struct pidx_error *error = where_parse(&arena, text, &root);

	if (error) {
		expect(pidx_error_kind(error) == PIDX_USAGE);
		pidx_error_free(error);
		return 0;
	}
	check_node(root, (struct where_place){ 0, strlen(text) }, 0);
	expect_success(pidx_index_open(fixture_index(), &index));
	ask(index, (struct pidx_query){ .where = text }, (struct pidx_style){ 0 });
	pidx_index_close(index);
	return 0;
}
