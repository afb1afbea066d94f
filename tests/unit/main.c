#include "unit.h"

#include "base/vec.h"

#include <ftw.h>
#include <unistd.h>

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

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	return remove(path);
}

/* The tests write files, so they run in a folder of their own. */
int main(void)
{
	SCOPED_VEC(struct CMUnitTest) tests = { 0 };
	char folder[] = "unit-tests-XXXXXX";

	for (const struct CMUnitTest *const *entry = __start_unit_tests; entry != __stop_unit_tests;
	     entry++)
		if (vec_push(&tests, **entry))
			return 1;
	if (!mkdtemp(folder) || chdir(folder)) {
		perror(folder);
		return 1;
	}
	int failed = _cmocka_run_group_tests("unit", tests.at, tests.count, NULL, NULL);

	return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) || failed;
}
