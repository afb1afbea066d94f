#include "symbols/verdict.h"

/*
 * A wrong build misses 29 of 30 return addresses, and on x86 2 of 3 sampled ones, from the place
 * where it begins to differ. The right one misses a few too, since code without frame pointers puts
 * junk into chains: in GCC's compiler 11 of 81, beside 4,928 sampled addresses.
 */
enum {
	FEW_CHECKS = 32,
	MANY_CHECKS = 256,
	SOME = 2,
	SEVERAL = 3,
	MANY = 16,
	CLEAN_PERCENT = 3,
	SAMPLED_PER_JUNK = 32
};

struct hearing {
	struct tally returns, sampled;
	bool only_junk; /* the returns that miss are too few to be what called all that was sampled
			 */
	bool dead_ends;
};

static bool misses_exceed(struct tally tally, size_t least, size_t percent)
{
	return tally.misses >= least && 100 * tally.misses > percent * (tally.hits + tally.misses);
}

static bool is_clean(struct tally tally)
{
	return !misses_exceed(tally, 1, CLEAN_PERCENT);
}

/* Decoding needs a library, which is loaded only where its answer can matter. */
static struct pidx_error *hear(const struct binary *binary, const struct candidate *best,
			       bool has_id, const struct witness *witness, struct hearing *out)
{
	bool doubted = best->standing > STANDING_PLAUSIBLE;

	*out = (struct hearing){ .returns = witness_check_returns(witness, FEW_CHECKS) };
	if (doubted || !has_id || !is_clean(out->returns))
		out->returns = witness_check_returns(witness, MANY_CHECKS);
	out->only_junk =
		out->returns.misses * out->returns.step * SAMPLED_PER_JUNK < witness->sampled.count;
	bool clean = out->only_junk || is_clean(out->returns);

	if (clean && !doubted &&
	    (best->standing == STANDING_PROVEN || out->returns.hits >= (has_id ? SOME : MANY)))
		return NULL;
	out->dead_ends = best->standing != STANDING_PROVEN && out->returns.hits < SOME &&
			 witness->dead_ends >= SEVERAL &&
			 2 * witness->dead_ends > witness->sampled.count;
	/* Recordings that are made up have no inodes, and addresses that are not sampled ones. */
	if (!doubted && (!binary->file.inode || witness->sampled.count < SOME) && clean)
		return NULL;
	return witness_check_sampled(witness, doubted ? MANY_CHECKS : FEW_CHECKS, &out->sampled);
}

static const char *contradiction(const struct hearing *heard, enum standing standing, bool has_id)
{
	bool all_sampled_fit = heard->sampled.hits >= MANY && !heard->sampled.misses;
	bool most_miss = misses_exceed(heard->returns, SOME, 50) &&
			 !(standing == STANDING_PROVEN && all_sampled_fit);
	bool some_miss = misses_exceed(heard->returns, MANY, 10) && !has_id && !all_sampled_fit;

	if (!heard->only_junk && (most_miss || some_miss))
		return "not the code that ran: the recorded return addresses follow no calls in it";
	if (misses_exceed(heard->sampled, SOME, 25))
		return "not the code that ran: the samples do not lie on its instructions";
	return heard->dead_ends ? "not the code that ran: its unwind rules lead to no callers"
				: NULL;
}

static bool has_no_miss(const struct hearing *heard)
{
	struct tally sampled = heard->sampled;

	sampled.misses += sampled.in_filler;
	return is_clean(sampled) && (heard->only_junk || is_clean(heard->returns));
}

static bool agrees(const struct hearing *heard, enum standing standing)
{
	return has_no_miss(heard) &&
	       (heard->sampled.hits >= (standing == STANDING_NEEDS_CALLS ? FEW_CHECKS : SEVERAL) ||
		(heard->returns.hits && is_clean(heard->returns)));
}

struct pidx_error *verdict_reach(const struct binary *binary, const struct candidate *best,
				 const struct witness *witness, struct verdict *out)
{
	bool has_id =
		binary->build_id.size && build_id_equal(&binary->build_id, &best->file->build_id);
	struct hearing heard = { 0 };

	/* The kernel patches its own code, and its chains hold interrupted addresses. */
	if (binary->kind == BINARY_FILE)
		TRY(hear(binary, best, has_id, witness, &heard));
	*out = (struct verdict){ TRUST_REFUSED, contradiction(&heard, best->standing, has_id) };
	if (out->reason)
		return NULL;
	out->reason = best->doubt;
	bool undoubted = best->standing == STANDING_PLAUSIBLE ||
			 (best->standing == STANDING_NEEDS_NO_MISS && has_no_miss(&heard));

	if (best->standing == STANDING_PROVEN ||
	    (undoubted && has_id && agrees(&heard, best->standing)))
		out->trust = TRUST_VERIFIED;
	else if (undoubted || agrees(&heard, best->standing))
		out->trust = TRUST_UNVERIFIED;
	return NULL;
}
