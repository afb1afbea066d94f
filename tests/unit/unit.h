/* What the unit tests share. Each file defines tests with TEST, and main.c finds them all. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/cursor.h"
#include "base/error.h"
#include "writer/buffer.h"

/* The linker gathers the section into one array. */
#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	static const struct CMUnitTest name##_test = cmocka_unit_test(name);                       \
	__attribute__((                                                                            \
		used, section("unit_tests"))) static const struct CMUnitTest *const name##_entry = \
		&name##_test;                                                                      \
	static void name(__attribute__((unused)) void **state)

/* A property test runs its body once for each seed, with a generator of that seed. */
#define PROPERTY(name, seeds)                                                                      \
	static void name##_for(uint64_t *random);                                                  \
	TEST(name)                                                                                 \
	{                                                                                          \
		for (uint64_t seed = 1; seed <= (seeds); seed++)                                   \
			name##_for(&(uint64_t){ seed });                                           \
	}                                                                                          \
	static void name##_for(uint64_t *random)

#define BELOW(limit) random_below(random, limit)

/* cmocka's failures do not return, but do not say so. */
#define ok(expression)                                                                             \
	do {                                                                                       \
		struct pidx_error *failure = (expression);                                         \
		if (failure) {                                                                     \
			fail_msg("%s", pidx_error_message(failure));                               \
			__builtin_unreachable();                                                   \
		}                                                                                  \
	} while (0)

static inline struct bytes bytes_in(const struct buffer *buffer)
{
	return (struct bytes){ buffer->data, buffer->size };
}

/* Changes a few bytes, often to values that sit on an edge. */
void mutate(struct buffer *buffer, uint64_t *random);
