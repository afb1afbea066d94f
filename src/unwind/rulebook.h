/* Finding the rule for an address: decoded once for each thread, and then cached. */
#pragma once

#include "base/dict.h"
#include "symbols/objects.h"
#include "timeline/timeline.h"
#include "unwind/cfi.h"
#include "unwind/site.h"

enum {
	RULE_CACHE_BITS = 14
};

struct shared_cfi {
	bool opened;
	struct cfi_files files;
};

/* What the unwinders of all threads share. */
struct unwind_world {
	const struct timeline *timeline;
	struct objects *objects;
	pthread_mutex_t lock;	    /* of `cfi` */
	VEC(struct shared_cfi) cfi; /* by binary */
};

/* A place in code, as far as it is known. */
struct code_place {
	uint32_t binary;       /* 0 if no code is mapped there */
	struct object *object; /* NULL unless it has an ELF file */
	const struct cfi_files *cfi;
	uint64_t address; /* in that file */
};

struct address_range {
	uint64_t start, end;
};

/* A rule, and the offsets in its binary for which it holds. */
struct rule_row {
	struct address_range offsets;
	const struct rule *rule;
	const struct rule_row *next;
};

/* The rows that are known within one stretch of a binary. A function's body is mostly one row. */
struct rule_stretch {
	struct {
		uint64_t number;
		uint32_t binary;
		uint16_t is_return, machine;
	} key;
	const struct rule_row *rows;
};

struct cached_rule {
	uint64_t address, tag;
	const struct rule *rule;
};

struct own_cfi {
	uint32_t key; /* the binary */
	struct cfi cfi;
};

/* One thread's. Zeroes but for the world. */
struct rulebook {
	struct unwind_world *world;
	DICT(struct rule_stretch) stretches;
	DICT(struct own_cfi) handles;
	struct arena arena;
	struct cached_rule cache[1 << RULE_CACHE_BITS];
};

MUST struct pidx_error *unwind_world_init(struct unwind_world *world,
					  const struct timeline *timeline, struct objects *objects);
void unwind_world_deinit(struct unwind_world *world);
MUST struct pidx_error *unwind_world_place(struct unwind_world *world,
					   const struct address_space *space, uint64_t address,
					   struct code_place *place);
/* The instructions at a place. */
struct cursor code_at(const struct code_place *place);

void rulebook_deinit(struct rulebook *book);
MUST struct pidx_error *rulebook_fill(struct rulebook *book, const struct arch *arch,
				      const struct address_space *space, struct site site,
				      struct cached_rule *cached);

/* Sets *rule to NULL if no code is mapped there. */
static inline MUST struct pidx_error *rulebook_find(struct rulebook *book, const struct arch *arch,
						    const struct address_space *space,
						    struct site site, const struct rule **rule)
{
	uint64_t tag =
		(uint64_t)space->version << 32 | (uint32_t)arch->elf_machine << 1 | site.is_return;
	struct cached_rule *cached =
		&book->cache[((site.address + tag) * 0x9e3779b97f4a7c15) >> (64 - RULE_CACHE_BITS)];

	if (__builtin_expect(cached->address != site.address || cached->tag != tag, 0)) {
		TRY(rulebook_fill(book, arch, space, site, cached));
		cached->address = site.address;
		cached->tag = tag;
	}
	*rule = cached->rule;
	return NULL;
}
