/* The options of a build that say where names come from, which all commands take. */
#pragma once

#include "base/vec.h"

#include <getopt.h>
#include <pidx/build.h>

enum {
	OPTION_SYMFS = 2048,
	OPTION_KALLSYMS,
	OPTION_BUILDID_DIR,
	OPTION_SYMBOL_PATH,
	OPTION_MAP_ADJUST,
	OPTION_NO_CACHE,
	OPTION_DEBUGINFOD,
	OPTION_NO_LINES,
	OPTION_UNWINDER
};

/* For a table of getopt_long. */
// clang-format off
#define BUILD_LONG_OPTIONS \
	{ "symfs", required_argument, NULL, OPTION_SYMFS }, \
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS }, \
	{ "vmlinux", required_argument, NULL, 'k' }, \
	{ "buildid-dir", required_argument, NULL, OPTION_BUILDID_DIR }, \
	{ "symbol-path", required_argument, NULL, OPTION_SYMBOL_PATH }, \
	{ "map-adjust", required_argument, NULL, OPTION_MAP_ADJUST }, \
	{ "map-adjustment", required_argument, NULL, OPTION_MAP_ADJUST }, \
	{ "no-cache", no_argument, NULL, OPTION_NO_CACHE }, \
	{ "debuginfod", no_argument, NULL, OPTION_DEBUGINFOD }, \
	{ "no-lines", no_argument, NULL, OPTION_NO_LINES }, \
	{ "unwinder", required_argument, NULL, OPTION_UNWINDER }
// clang-format on

#define BUILD_OPTIONS_HELP                                                                            \
	"These are passed to pidx build, which runs unless the index was built with the same:\n"      \
	"  --symfs DIR  --symbol-path PATH  --buildid-dir DIR  --kallsyms FILE  -k, --vmlinux FILE\n" \
	"  --map-adjust SPEC  --debuginfod  --no-lines  --no-cache  --unwinder rules|libunwind\n"

/* Zeroes make none. */
struct build_options {
	struct pidx_build_options values;
	VEC(const char *) symbol_paths, adjustments;
	bool given; /* any that bears on the answers */
};

/* Takes the option that getopt_long has just given. False if it is none of these. */
bool build_options_take(struct build_options *options, int option);
void build_options_deinit(struct build_options *options);
