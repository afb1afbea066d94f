#include "build/chain.h"

enum {
	USUAL_MAX_STACK = 127,
	DEEPEST_BRANCH_STACK = 32
};

static enum site_space space_of_marker(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return SPACE_KERNEL;
	case PERF_CONTEXT_USER:
		return SPACE_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return SPACE_GUEST_KERNEL;
	case PERF_CONTEXT_GUEST_USER:
		return SPACE_GUEST_USER;
	default:
		return SPACE_NONE;
	}
}

/* Returns the position of a deferred part's cookie, or 0. */
static inline size_t add_words(struct words words, enum site_space space, sites *out)
{
	struct site *next = out->at + out->count;
	uint32_t is_return = false;
	size_t cookie = 0;

	for (size_t i = 0; i < words.count; i++) {
		uint64_t word = words_at(words, i);

		if (__builtin_expect(word < PERF_CONTEXT_MAX, 1)) {
			*next++ = (struct site){ word, space, is_return };
			is_return = true;
		} else if (word == CONTEXT_USER_DEFERRED) {
			cookie = i + 1 < words.count ? i + 1 : 0;
			break;
		} else if (word % 32 ==
			   0) { /* else it is junk that only looks like a marker, such as -1 */
			space = space_of_marker(word);
			is_return = false;
		}
	}
	out->count = (size_t)(next - out->at);
	return cookie;
}

/* The CPU's own record of the calls in progress. Each is the address of the call itself. */
static struct pidx_error *add_branch_stack(const struct sample *sample, sites *out,
					   enum stack_end *end)
{
	size_t count = sample_branch_count(sample), kept = 0;

	while (kept < out->count && out->at[kept++].space != SPACE_USER)
		continue;
	if (out->at[kept - 1].space != SPACE_USER)
		return NULL;
	out->count = kept;
	for (size_t i = 0; i < count; i++)
		TRY(vec_push(out,
			     (struct site){ sample_branch(sample, i).from, SPACE_USER, false }));
	*end = count >= DEEPEST_BRANCH_STACK ? END_DEPTH_LIMIT : END_AS_RECORDED;
	return NULL;
}

static void put_leaf_first(const struct attr *attr, struct site leaf, sites *out)
{
	if (out->count &&
	    (out->at[0].address == leaf.address || !(attr->sample_type & PERF_SAMPLE_IP))) {
		if (leaf.space != SPACE_NONE && attr->sample_type & PERF_SAMPLE_IP)
			out->at[0].space = leaf.space;
		return;
	}
	/* A precise event's chain starts where the interrupt came, a few instructions later. */
	if (!out->count || !attr_precise_ip(attr) || out->at[0].space != leaf.space) {
		memmove(out->at + 1, out->at, out->count++ * sizeof(*out->at));
		if (out->count > 1 && out->at[1].space == leaf.space)
			out->at[1].is_return = true;
	}
	out->at[0] = leaf;
}

struct pidx_error *chain_flatten(const struct recording *recording, const struct attr *attr,
				 const struct sample *sample, sites *out, enum stack_end *end)
{
	struct site leaf = chain_leaf(sample);

	out->count = 0;
	TRY(vec_reserve(out, sample->chain.count + 1));
	size_t cookie = add_words(sample->chain, leaf.space, out);
	*end = END_AS_RECORDED;
	if (cookie) {
		struct words rest = recording_deferred_chain(recording, sample->tid,
							     words_at(sample->chain, cookie));

		TRY(vec_reserve(out, rest.count + 1));
		add_words(rest, SPACE_USER, out);
		*end = rest.count ? END_AS_RECORDED : END_NEVER_CAME;
	}
	if (out->count == (attr->sample_max_stack ? attr->sample_max_stack : USUAL_MAX_STACK))
		*end = END_DEPTH_LIMIT;
	put_leaf_first(attr, leaf, out);
	if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK && sample->branches.count)
		return add_branch_stack(sample, out, end);
	return NULL;
}
