/* What the fuzz targets share. They run in a folder with the fixtures that `seeds` makes. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#include <pidx/build.h>
#include <pidx/output.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

/* These abort, which the fuzzer reports. */
void expect(bool condition);
void expect_success(struct pidx_error *error);

/* Mostly changes a few bytes where they are, since moving the rest breaks every offset in a file.
 */
size_t mutate_in_place(uint8_t *data, size_t size, size_t room, unsigned seed);
void save(const char *path, const uint8_t *data, size_t size);
/*
 * Builds `index` with `root` as the root. A build may be refused, but one that succeeds must give
 * a sound index with all its samples. Returns their number, or -1.
 */
int64_t build_checked(struct pidx_build_options options);
/* The path of the index of `perf.data`, which is built when first asked for. */
const char *fixture_index(void);
/* True for one input in 16. A whole build costs many times more than its parsers alone. */
bool goes_through_build(const uint8_t *data, size_t size);
/* Runs a query and writes its answer, which is thrown away. Either may fail. */
void ask(struct pidx_index *index, struct pidx_query query, struct pidx_style style);
/* A stream that keeps nothing. */
FILE *nowhere(void);
