/* Work that may crash, hang or print on bad input, done in a child process where it can do no harm.
 */
#pragma once

#include "base/cursor.h"
#include "base/text.h"
#include "base/vec.h"

#include <sys/types.h>

/* A child that lasts for many requests, since a fork slows all threads down. Zeroes make none. */
struct isolated_child {
	pid_t pid;
	int socket;
};

/* Runs in the child, which has the memory that the parent had at its start, with its own changes.
 */
typedef void isolated_server(void *context, struct bytes request, struct text *answer);

/*
 * Starts the child if there is none, and appends its answer. If the server does not return, *given
 * is false, and the child is gone. All requests to one child name the same server and context.
 */
MUST struct pidx_error *isolated_ask(struct isolated_child *child, isolated_server *server,
				     void *context, struct bytes request, struct text *answer,
				     bool *given);
void isolated_stop(struct isolated_child *child);

/* The same for a list of items. */
typedef void isolated_task(void *context, size_t item, struct text *answer);

struct isolated_answer {
	bool given; /* false if the task did not return */
	size_t start, size;
};

/* Zeroes make an empty one. */
struct isolated_answers {
	VEC(struct isolated_answer) list; /* by item */
	struct text bytes;
};

void isolated_answers_deinit(struct isolated_answers *answers);
/* Does the items in order. After one that fails, a new child goes on with the next. */
MUST struct pidx_error *isolated_run(size_t count, isolated_task *task, void *context,
				     struct isolated_answers *out);

static inline struct bytes isolated_answer_of(const struct isolated_answers *answers, size_t item)
{
	const struct isolated_answer *answer = &answers->list.at[item];

	return (struct bytes){ (const uint8_t *)(answer->size ? answers->bytes.bytes + answer->start
							      : ""),
			       answer->size };
}
