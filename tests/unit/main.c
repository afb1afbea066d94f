#include "unit.h"

#include "base/vec.h"

extern const struct CMUnitTest *const __start_unit_tests[], *const __stop_unit_tests[]; // NOLINT

void mutate(struct buffer *buffer, uint64_t *random)
{
	static const uint8_t edges[] = { 0, 1, 8, 0x7f, 0x80, 0xff };

	for (uint64_t left = 1 + BELOW(6); left; left--)
		buffer->data[BELOW(buffer->size)] =
			BELOW(2) ? edges[BELOW(sizeof(edges))] : (uint8_t)BELOW(256);
	if (BELOW(8) == 0)
		buffer->size = 1 + BELOW(buffer->size);
}

int main(void)
{
	SCOPED_VEC(struct CMUnitTest) tests = { 0 };

	for (const struct CMUnitTest *const *entry = __start_unit_tests; entry != __stop_unit_tests;
	     entry++)
		if (vec_push(&tests, **entry))
			return 1;
	return _cmocka_run_group_tests("unit", tests.at, tests.count, NULL, NULL) != 0;
}
