/* Reading the samples of a report in batches, on several threads. Each thread has its own reader.
 */
#ifndef PIDX_READER_H
#define PIDX_READER_H

#include <pidx/query.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pidx_reader;

/* Valid until the reader's next call. */
struct pidx_stack {
	const uint32_t *labels; /* root first */
	size_t depth;
	size_t kept; /* at least these first labels are as in the reader's last stack */
};

/* For a report in the view of samples or for export. Close the reader before freeing that. */
struct pidx_error *pidx_reader_open(struct pidx_report *report, struct pidx_reader **out);
void pidx_reader_close(struct pidx_reader *reader);

/* Takes the report's next samples in time order; none at the end. One reader at a time may. */
struct pidx_error *pidx_reader_take(struct pidx_reader *reader, size_t most, size_t *count);
/* One of those that it took. It is valid until the reader's next call. */
struct pidx_error *pidx_reader_sample(struct pidx_reader *reader, size_t number,
				      const struct pidx_sample **out);
/* The same but quicker, without `labels`, `depth`, `function` and `address`. */
struct pidx_error *pidx_reader_outline(struct pidx_reader *reader, size_t number,
				       const struct pidx_sample **out);
/* Between the two: without only `labels` and `depth`. */
struct pidx_error *pidx_reader_leaf(struct pidx_reader *reader, size_t number,
				    const struct pidx_sample **out);
/* The time of the last of those, on the clock by which all inputs are in order. */
uint64_t pidx_reader_shared_time(const struct pidx_reader *reader);
/* The `stack` of each sample that it took. They are valid until it takes more. */
struct pidx_error *pidx_reader_stacks(struct pidx_reader *reader, const uint32_t **out);
/* Any sample's `stack`. It is quickest in rising order. */
struct pidx_error *pidx_reader_stack(struct pidx_reader *reader, uint32_t stack,
				     struct pidx_stack *out);

#ifdef __cplusplus
}
#endif

#endif
