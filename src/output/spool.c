#include "output/spool.h"

#include "base/parallel.h"

#include <pidx/about.h>

/* A piece that is ready before its turn waits in a slot, and its worker goes on. */
struct spooler {
	struct writer *writer;
	struct spool_steps steps;
	void *context;
	pthread_mutex_t lock, taking;
	pthread_cond_t written;
	size_t window, next_taken, next_written;
	bool over, writing;
	struct slot {
		struct text text;
		bool ready;
	} slots[2 * PARALLEL_MAX + 1];
};

static void spooler_deinit(struct spooler *spooler)
{
	for (size_t i = 0; i < spooler->window; i++)
		text_deinit(&spooler->slots[i].text);
}

static bool wait_for_slot(struct spooler *spooler)
{
	SCOPED_LOCK(&spooler->lock);

	while (!spooler->over && spooler->next_taken - spooler->next_written >= spooler->window)
		pthread_cond_wait(&spooler->written, &spooler->lock);
	return !spooler->over;
}

static struct pidx_error *take_piece(struct spooler *spooler, unsigned worker, struct slot **slot)
{
	SCOPED_LOCK(&spooler->taking);
	bool done = !wait_for_slot(spooler);

	if (!done)
		TRY(spooler->steps.take(spooler->context, worker, &done));
	*slot = done ? NULL : &spooler->slots[spooler->next_taken++ % spooler->window];
	return NULL;
}

/* Whoever finds the next piece ready writes it, and any that follow. */
static void hand_in(struct spooler *spooler, struct slot *slot)
{
	SCOPED_LOCK(&spooler->lock);

	slot->ready = true;
	while (!spooler->writing &&
	       (slot = &spooler->slots[spooler->next_written % spooler->window])->ready) {
		spooler->writing = true;
		pthread_mutex_unlock(&spooler->lock);
		bool failed = !sink_write(&spooler->writer->sink, &slot->text);

		pthread_mutex_lock(&spooler->lock);
		spooler->writing = slot->ready = false;
		spooler->over |= failed;
		spooler->next_written++;
		pthread_cond_broadcast(&spooler->written);
	}
}

static struct pidx_error *format_pieces(struct spooler *spooler, unsigned worker,
					struct writer *own)
{
	const struct names *names = &spooler->writer->names;
	struct slot *slot;

	TRY(names_init(&own->names, own->report, names->form, names->escape));
	for (;;) {
		TRY(take_piece(spooler, worker, &slot));
		if (!slot)
			return names_check(&own->names);
		own->sink.text = slot->text;
		struct pidx_error *error = spooler->steps.format(spooler->context, worker, own);

		slot->text = own->sink.text;
		TRY(error);
		hand_in(spooler, slot);
	}
}

static struct pidx_error *work(void *context, unsigned worker, size_t number)
{
	struct spooler *spooler = context;
	struct writer own = { .report = spooler->writer->report,
			      .style = spooler->writer->style,
			      .format = spooler->writer->format };
	struct pidx_error *error = format_pieces(spooler, worker, &own);
	SCOPED_LOCK(&spooler->lock);

	(void)number;
	names_deinit(&own.names);
	text_deinit(&own.cell);
	spooler->over |= error != NULL;
	pthread_cond_broadcast(&spooler->written);
	return error;
}

struct pidx_error *spool(struct writer *writer, struct spool_steps steps, void *context)
{
	struct jobs jobs = { .count = pidx_report_jobs(writer->report) };
	SCOPED(spooler_deinit)
	struct spooler spooler = { writer,
				   steps,
				   context,
				   PTHREAD_MUTEX_INITIALIZER,
				   PTHREAD_MUTEX_INITIALIZER,
				   PTHREAD_COND_INITIALIZER,
				   .window = 2 * (size_t)jobs.count - 1 + (jobs.count > 1) };

	sink_flush(&writer->sink);
	return parallel_for(jobs, jobs.count, work, &spooler);
}
