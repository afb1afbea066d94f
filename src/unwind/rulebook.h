/* Finding the rule for an address: worked out once, and then cached by each thread. */
#pragma once

#include "base/dict.h"
#include "unwind/site.h"
#include "unwind/world.h"

enum {
	RULE_CACHE_BITS = 15,
	CALL_CACHE_BITS = 12,
	RECENT_RANGES = 4
};

/* A part of an address space that holds one mapping's code. */
struct code_range {
	uint64_t start, size;
	uint64_t shift; /* from an address to its offset in the binary */
	uint32_t version, binary;
	uint32_t contents; /* the binary; or with JIT code, which comes and goes, the version's
			      complement */
};

/* By binary, so that it serves every process. */
struct cached_rule {
	uint64_t offset, tag;
	const struct rule *rule;
};

struct checked_return {
	uint64_t offset;
	uint32_t binary;
	bool follows_call;
};

/* Most functions have the same few rules, which stay in the processor's cache if they are shared.
 */
struct known_rule {
	uint64_t key; /* the hash of its bytes */
	const struct rule *rule;
};

/* One thread's. Zeroes but for the world. */
struct rulebook {
	struct unwind_world *world;
	DICT(struct known_rule) rules;
	struct arena arena; /* the world's rows lie in it, so no rulebook may outlast another */
	struct walker *walker;
	struct code_range ranges[RECENT_RANGES]; /* the first was used last */
	struct cached_rule cache[1 << RULE_CACHE_BITS];
	struct checked_return returns[1 << CALL_CACHE_BITS];
};

void rulebook_deinit(struct rulebook *book);
/* Makes the range with the address the first. False if no code is mapped there. */
bool rulebook_enter(struct rulebook *book, const struct address_space *space, uint64_t address);
/* For a site in the first range. It may set the tag to 0, for a rule that is not to be kept. */
MUST struct pidx_error *rulebook_fill(struct rulebook *book, const struct arch *arch,
				      const struct address_space *space, struct site site,
				      struct cached_rule *cached);

/* For a return address in the first range. True also where the code is not known. */
MUST struct pidx_error *rulebook_follows_call(struct rulebook *book,
					      const struct address_space *space, uint64_t address,
					      bool *follows);

static inline bool range_holds(const struct code_range *range, const struct address_space *space,
			       uint64_t address)
{
	return address - range->start < range->size && range->version == space->version;
}

/* Sets *rule to NULL if no code is mapped there. */
static inline MUST struct pidx_error *rulebook_find(struct rulebook *book, const struct arch *arch,
						    const struct address_space *space,
						    struct site site, const struct rule **rule)
{
	uint64_t inside = site.address - site.is_return;

	*rule = NULL;
	if (!range_holds(book->ranges, space, inside) && !rulebook_enter(book, space, inside))
		return NULL;
	uint64_t offset = inside + book->ranges->shift;
	uint64_t tag = (uint64_t)book->ranges->contents << 32 | (uint32_t)arch->elf_machine << 1 |
		       site.is_return;
	struct cached_rule *cached =
		&book->cache[((offset + tag) * 0x9e3779b97f4a7c15) >> (64 - RULE_CACHE_BITS)];

	if (__builtin_expect(cached->offset != offset || cached->tag != tag, 0)) {
		*cached = (struct cached_rule){ .offset = offset, .tag = tag };
		TRY(rulebook_fill(book, arch, space, site, cached));
	}
	*rule = cached->rule;
	return NULL;
}
