#include "waits/losses.h"

#define REPORT_LAG_NS 1000000

/* The times of a CPU's last two events. */
struct latest {
	uint64_t last, before;
};

static int compare_losses(const void *a, const void *b)
{
	const struct loss *x = a, *y = b;

	return x->cpu != y->cpu ? COMPARE(x->cpu, y->cpu) : COMPARE(x->from, y->from);
}

static void merge_overlaps(struct losses *losses)
{
	struct loss *kept = losses->list.at;

	vec_sort(&losses->list, compare_losses);
	vec_each(loss, &losses->list) {
		if (loss->cpu != kept->cpu || loss->from > kept->until)
			*++kept = *loss;
		else if (loss->until > kept->until)
			kept->until = loss->until;
	}
	losses->list.count = kept ? (size_t)(kept - losses->list.at) + 1 : 0;
	losses->of_any_cpu =
		COUNT_BEFORE(losses->list.at, losses->list.count, loss, loss->cpu == ANY_CPU);
}

/*
 * A buffer takes nothing from when it is full, after its last record, until it reports the loss.
 * The record that comes with that report was given its time a moment before.
 */
static uint64_t start_of_loss(const struct sched_event *report, struct latest latest)
{
	uint64_t from = latest.last + REPORT_LAG_NS < report->time ? latest.last : latest.before,
		 told_ns = report->lost_us * 1000ULL;

	if (told_ns <= report->time - from)
		return from;
	return told_ns < report->time ? report->time - told_ns : 0;
}

struct pidx_error *losses_find(const struct evidence *evidence, const vec_u32 *order,
			       struct losses *out)
{
	SCOPED_VEC(struct latest) cpus = { 0 }; /* by CPU plus one */

	if (!evidence->traits.has_losses)
		return NULL;
	TRY(vec_resize(&cpus, MOST_CPUS + 1));
	for (size_t i = 0; i < order->count; i++) {
		struct sched_event room;
		const struct sched_event *event =
			evidence_listed_event(evidence, order->at, order->count, i, &room);
		struct latest latest = cpus.at[event->cpu + 1], of_any = cpus.at[0];

		cpus.at[event->cpu + 1] = (struct latest){ event->time, latest.last };
		cpus.at[0] = (struct latest){ event->time, of_any.last };
		if (event->kind != SCHED_LOSS)
			continue;
		struct loss loss = { start_of_loss(event, latest), event->time, event->cpu };

		out->cpu_is_unknown |= loss.cpu == ANY_CPU;
		TRY(vec_push(&out->list, loss));
		TRY(vec_push(&out->list, (struct loss){ loss.from, loss.until, ANY_CPU }));
	}
	merge_overlaps(out);
	return NULL;
}

uint64_t losses_next(const struct losses *losses, uint64_t time)
{
	size_t over = COUNT_BEFORE(losses->list.at, losses->of_any_cpu, loss, loss->until <= time);

	return over < losses->of_any_cpu ? losses->list.at[over].from : UINT64_MAX;
}

bool losses_within(const struct losses *losses, struct loss *stretch)
{
	const struct loss *all = losses->list.at;
	int32_t cpu = losses->cpu_is_unknown ? ANY_CPU : stretch->cpu;
	size_t first =
		COUNT_BEFORE(all, losses->list.count, loss,
			     loss->cpu < cpu || (loss->cpu == cpu && loss->until <= stretch->from));
	size_t end =
		COUNT_BEFORE(all, losses->list.count, loss,
			     loss->cpu < cpu || (loss->cpu == cpu && loss->from < stretch->until));

	if (first >= end)
		return false;
	if (all[first].from > stretch->from)
		stretch->from = all[first].from;
	if (all[end - 1].until < stretch->until)
		stretch->until = all[end - 1].until;
	return true;
}
