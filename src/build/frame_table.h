/* The frames in their stored order, with what naming finds out about each. */
#pragma once

#include "base/crew.h"
#include "build/resolved.h"
#include "symbols/ada_units.h"
#include "symbols/line_answer.h"
#include "symbols/symtab.h"

/* What is known of a frame beyond what is stored. */
struct frame_facts {
	const char *symbol;	    /* NULL if it has no name */
	const struct symbol *entry; /* NULL for code that a jitdump or a perf map names */
	uint64_t symbol_end;
	const struct line_query *source; /* NULL without debug information */
	uint64_t named_at; /* the address in its file that it goes by; 0 if that is unknown */
	uint64_t samples;  /* as a leaf */
	uint32_t code_load;
	bool in_doubt;	  /* its name lists several candidates */
	bool ends_branch; /* one leaves it or goes to it */
};

/* Whether there is something to annotate. */
static inline bool frame_ran(const struct frame_facts *facts)
{
	return facts->samples || facts->ends_branch;
}

/* Neighbouring frames that have one symbol and one code load. It ends where the next begins. */
struct frame_group {
	const char *symbol;
	uint32_t first;
	uint32_t first_ran; /* 0 if none did */
};

/* What the later steps need of a binary's frames, so that they do not read them all again. */
struct binary_facts {
	const struct symtab *symtab; /* which has named them */
	struct symtab excerpt;	     /* that one, if it was made for just these frames */
	VEC(struct frame_group) groups;
	vec_u32 with_source; /* frames, rising */
	uint64_t samples, unnamed_samples, samples_in_doubt;
	struct ada_units ada; /* once a name looks like Ada's */
	bool lacks_names, lacks_split_units;
	VEC(struct arena) arenas; /* what the facts of its frames point into */
};

/* Zeroes make an empty one. */
struct frame_table {
	VEC(struct index_frame) frames;
	VEC(struct frame_facts) facts;
	vec_u32 numbers; /* the stored number for each that was handed out while resolving */
	vec_u32 firsts;	 /* of each binary, and then the count of frames */
	VEC(struct binary_facts) binaries;
};

/* The totals of `resolved` then refer to frames by their stored numbers. */
MUST struct pidx_error *frame_table_make(struct resolved *resolved, size_t binaries,
					 struct jobs jobs, struct frame_table *out);
void frame_table_deinit(struct frame_table *table);

/* Whether its files give names, to frames or to variables. */
static inline bool binary_is_used(const struct frame_table *table,
				  const struct variables *variables, uint32_t binary)
{
	return table->firsts.at[binary] < table->firsts.at[binary + 1] ||
	       variables_were_read(variables, binary);
}
