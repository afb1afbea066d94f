/* The samples as a witness: whether the addresses that they hold make sense in a file. */
#pragma once

#include "symbols/elf_file.h"
#include "symbols/symtab.h"

#include <pthread.h>

/* The distinct addresses of one binary, as addresses in the file that is to be checked. */
struct witness {
	const struct elf_file *file; /* NULL if none with code was found */
	const struct symtab *symtab;
	pthread_mutex_t *decoder_lock;
	vec_u64 returns;  /* that calls return to */
	vec_u64 sampled;  /* that were about to be executed */
	size_t dead_ends; /* sampled ones, from which the file's unwind rules led to no caller */
};

/* An address that says nothing either way is in neither count. */
struct tally {
	size_t hits, misses;
	size_t in_filler; /* such as a run of no-ops, in which a program seldom spends its time */
	size_t step;	  /* one in so many was checked */
};

#define WITNESS_NOWHERE UINT64_MAX /* an address in none of the file's segments */

void witness_deinit(struct witness *witness);
/* Each checks at most `most` addresses, spread over all. */
struct tally witness_check_returns(const struct witness *witness, size_t most);
MUST struct pidx_error *witness_check_sampled(const struct witness *witness, size_t most,
					      struct tally *out);
