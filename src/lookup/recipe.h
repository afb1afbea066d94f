/* What an index was built from beside its recording, and whether a new build would name more. */
#pragma once

#include "base/text.h"

#include <pidx/build.h>
#include <pidx/index.h>

/* The strings are the index's, and NULL where there is no such thing. */
struct recipe {
	const char *turned_up; /* a file that was missing or wrong */
	const char *changed;   /* one that gave names; looked for only if another has turned up */
	const char *
		folder; /* that the paths of the options start from, unless it is the current one */
};

MUST struct pidx_error *recipe_check(struct pidx_index *index, struct recipe *out);
/* Appends the options that bear on the answers, as words of a shell, each after a space. */
void recipe_spell_options(const struct pidx_build_options *options, struct text *words);
/* Changes when another kernel runs. */
uint64_t recipe_kernel_stamp(void);
