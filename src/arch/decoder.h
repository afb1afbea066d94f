/* Instructions of any architecture, each decoded once. */
#pragma once

#include "arch/instruction.h"
#include "base/parallel.h"

/* One thread's. */
struct decoder;

/* Capstone fills its tables at first use, so all threads must pass one lock. */
MUST struct pidx_error *decoder_create(const struct arch *arch, pthread_mutex_t *lock,
				       struct decoder **out);
void decoder_destroy(struct decoder *decoder);
/* NULL if there is none. It has only the effects that it counts, and is valid until the next call.
 * Bytes are known by their place, so they must outlive the decoder. */
const struct instruction *decoder_read(struct decoder *decoder, struct cursor code);
