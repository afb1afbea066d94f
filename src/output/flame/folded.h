/* Folded stacks, in the byte order of their lines, without ever holding them all. */
#pragma once

#include "output/writer.h"

struct folded_line {
	struct bytes stack; /* the writer's names, with the separator between them */
	uint64_t weight;
	uint64_t base; /* in a comparison */
	bool is_first;
};

MUST struct pidx_error *folded_walk(struct writer *writer, const char *separator,
				    void (*put)(struct writer *writer,
						const struct folded_line *line));
