/*
 * What each label of a report stands for. Labels are numbered: the functions, the threads, the
 * sites, and the addresses of unmapped callers.
 */
#pragma once

#include "query/select/exact_names.h"

/* The frame and the source are 0 if a label does not go by them. */
struct label_site {
	uint32_t function, frame, source;
};

struct legend {
	/* What it is made for. The rest starts as zeroes, and stays so in a view without stacks. */
	struct pidx_index *index;
	const struct plan *plan;

	VEC(struct label_site) sites;
	uint32_t first_address_label;
	vec_u64 addresses; /* sorted */
	/* By function; empty unless the query asks for them. */
	vec_bool matches;
	VEC(const char *) exact_names;
};

void legend_deinit(struct legend *legend);
MUST struct pidx_error *legend_add_site(struct legend *legend, struct label_site site,
					uint32_t *label);
/* Addresses may be added after this. */
void legend_end_sites(struct legend *legend);
/* Empty for a thread or an address. */
struct label_site legend_site(const struct legend *legend, uint32_t label);
struct pidx_label legend_describe(const struct legend *legend, uint32_t label);
/* Of a flame graph's frame. False if that is not a function with a name. */
bool legend_exact_name(const struct legend *legend, const struct exact_names *names, uint32_t label,
		       struct text *out);

static inline uint32_t legend_first_thread(const struct pidx_index *index)
{
	return (uint32_t)index_count(index, ARRAY_FUNCTIONS);
}

static inline size_t legend_count(const struct legend *legend)
{
	return legend->first_address_label + legend->addresses.count;
}
