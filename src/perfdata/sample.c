#include "perfdata/sample.h"

enum {
	TIMES = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
	COUNTER_EXTRAS = PERF_FORMAT_ID | READ_FORMAT_LOST,
	/* The fields that an ordinary sample with -g or of a tracepoint has none of. */
	RARE_FIELDS = ~(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
			PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW),
};

static inline struct words take_words(struct cursor *c, uint64_t count, size_t words_each)
{
	const uint8_t *data = cursor_take_items(c, count, 8 * words_each);

	return (struct words){ data, data ? count * words_each : 0, c->swap };
}

static inline uint64_t take_if(struct cursor *c, uint64_t present)
{
	return present ? cursor_u64(c) : 0;
}

/* A group is: count, times, then value and extras for each. A lone counter: value, times, extras.
 */
static size_t counter_words(uint64_t format)
{
	uint64_t extras = format & PERF_FORMAT_GROUP ? COUNTER_EXTRAS : COUNTER_EXTRAS | TIMES;

	return 1 + (size_t)__builtin_popcountll(format & extras);
}

static struct words take_counters(struct cursor *c, uint64_t format)
{
	uint64_t count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(c);
		cursor_take_items(c, (uint64_t)__builtin_popcountll(format & TIMES), 8);
	}
	return take_words(c, count, counter_words(format));
}

size_t sample_counter_count(const struct sample *sample, const struct attr *attr)
{
	return sample->counters.count ? sample->counters.count / counter_words(attr->read_format)
				      : 0;
}

struct counter sample_counter(const struct sample *sample, const struct attr *attr, size_t i)
{
	uint64_t format = attr->read_format;
	size_t each = counter_words(format);
	struct counter counter = { sample->id, words_at(sample->counters, i * each) };

	if (format & PERF_FORMAT_ID)
		counter.id = words_at(sample->counters,
				      (i + 1) * each - (format & READ_FORMAT_LOST ? 2 : 1));
	return counter;
}

static struct registers take_registers(struct cursor *c, uint64_t mask)
{
	struct registers registers = { .abi = cursor_u64(c), .mask = mask };

	if (registers.abi != PERF_SAMPLE_REGS_ABI_NONE)
		registers.values = take_words(c, (uint64_t)__builtin_popcountll(mask), 1);
	return registers;
}

static struct bytes take_stack(struct cursor *c)
{
	struct bytes stack = cursor_bytes(c, cursor_u64(c));
	uint64_t filled = take_if(c, stack.size);

	if (filled < stack.size)
		stack.size = filled;
	return stack;
}

static void decode_after_raw(struct cursor *c, const struct attr *attr, struct sample *sample)
{
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_BRANCH_STACK) {
		uint64_t count = cursor_u64(c);

		sample->branch_hardware_index =
			take_if(c, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		sample->branches = take_words(c, count, 3);
		if (attr->branch_sample_type & BRANCH_COUNTERS)
			take_words(c, count, 1);
	}
	if (type & PERF_SAMPLE_REGS_USER)
		sample->user_registers = take_registers(c, attr->sample_regs_user);
	if (type & PERF_SAMPLE_STACK_USER)
		sample->stack = take_stack(c);
	sample->weight = take_if(c, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	sample->data_source = take_if(c, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = take_if(c, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		sample->interrupt_registers = take_registers(c, attr->sample_regs_intr);
	sample->physical_address = take_if(c, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = take_if(c, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = take_if(c, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = take_if(c, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		sample->aux = cursor_bytes(c, cursor_u64(c));
}

/* Newer `perf record --off-cpu` describes a wait here; the outer fields are of whatever ran then.
 */
static bool take_wait(struct cursor c, struct sample *sample)
{
	sample->pid = (int32_t)cursor_u32(&c);
	sample->tid = (int32_t)cursor_u32(&c);
	sample->period = cursor_u64(&c);
	sample->chain = take_words(&c, cursor_u64(&c), 1);
	sample->cgroup = cursor_u64(&c);
	sample->mode = PERF_RECORD_MISC_USER;
	sample->ip =
		sample->chain.count > 1 ? words_at(sample->chain, 1) : 0; /* after the marker */
	sample->user_registers = (struct registers){ 0 };
	sample->stack = (struct bytes){ 0 };
	return !c.overrun;
}

static inline void take_chain_and_raw(struct cursor *c, uint64_t type, struct sample *sample)
{
	if (type & PERF_SAMPLE_CALLCHAIN)
		sample->chain = take_words(c, cursor_u64(c), 1);
	if (type & PERF_SAMPLE_RAW)
		sample->raw = cursor_bytes(c, cursor_u32(c));
}

static __attribute__((noinline)) bool
decode_with_rare_fields(struct cursor c, const struct attr *attr, struct sample *sample)
{
	if (attr->sample_type & PERF_SAMPLE_READ)
		sample->counters = take_counters(&c, attr->read_format);
	take_chain_and_raw(&c, attr->sample_type, sample);
	decode_after_raw(&c, attr, sample);
	return !c.overrun &&
	       (!attr->has_wait_in_raw || take_wait(cursor_over(sample->raw, c.swap), sample));
}

/* What may be absent. Clearing the whole would become a string instruction, which is slow to start.
 */
static inline void clear(struct sample *sample)
{
	sample->ip = sample->time = sample->address = sample->id = sample->stream_id = 0;
	sample->counters = sample->chain = sample->branches = (struct words){ 0 };
	sample->raw = sample->stack = sample->aux = (struct bytes){ 0 };
	sample->user_registers = sample->interrupt_registers = (struct registers){ 0 };
	sample->branch_hardware_index = sample->weight = sample->data_source = sample->transaction =
		0;
	sample->physical_address = sample->cgroup = sample->data_page_size =
		sample->code_page_size = 0;
}

_Static_assert(offsetof(struct sample, tid) == offsetof(struct sample, pid) + sizeof(int32_t),
	       "they are stored as one");
_Static_assert(SAMPLE_NO_TASK == -1 && SAMPLE_NO_CPU == -1, "a word of ones says so");

/* The words that a sample begins with. */
struct front {
	const uint8_t *next, *end;
	bool swap;
};

/* Leaves `*out` alone if the word is not there. False if the record is too short for it. */
static inline bool take_word(struct front *front, uint64_t is_there, uint64_t *out)
{
	if (!is_there)
		return true;
	if (front->next == front->end)
		return false;
	*out = load_u64(front->next, front->swap);
	front->next += sizeof(*out);
	return true;
}

static inline __attribute__((always_inline)) bool
decode(const struct record *record, const struct attr *attr, bool swap, struct sample *sample)
{
	struct front front = { record->body.data, record->body.data + record->body.size / 8 * 8,
			       swap };
	uint64_t type = attr->sample_type, task = UINT64_MAX, cpu = UINT64_MAX;

	clear(sample);
	sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->period = attr->sample_period;
	if (!take_word(&front, type & PERF_SAMPLE_IDENTIFIER, &sample->id) ||
	    !take_word(&front, type & PERF_SAMPLE_IP, &sample->ip) ||
	    !take_word(&front, type & PERF_SAMPLE_TID, &task) ||
	    !take_word(&front, type & PERF_SAMPLE_TIME, &sample->time) ||
	    !take_word(&front, type & PERF_SAMPLE_ADDR, &sample->address) ||
	    !take_word(&front, type & PERF_SAMPLE_ID, &sample->id) ||
	    !take_word(&front, type & PERF_SAMPLE_STREAM_ID, &sample->stream_id) ||
	    !take_word(&front, type & PERF_SAMPLE_CPU, &cpu) ||
	    !take_word(&front, type & PERF_SAMPLE_PERIOD, &sample->period))
		return false;
	/* In one store, since a load of both would have to wait for two. */
	task = swap ? task << 32 | task >> 32 : task;
	memcpy((char *)sample + offsetof(struct sample, pid), &task, sizeof(task));
	sample->cpu = (int32_t)(swap != HOST_BIG_ENDIAN ? cpu >> 32 : cpu);

	struct cursor c = { front.next,
			    record->body.size - (size_t)(front.next - record->body.data), swap,
			    false };

	if (type & (uint32_t)RARE_FIELDS || attr->has_wait_in_raw)
		return decode_with_rare_fields(c, attr, sample);
	take_chain_and_raw(&c, type, sample);
	return !c.overrun;
}

bool sample_decode(const struct record *record, const struct attr *attr, bool swap,
		   struct sample *sample)
{
	return swap ? decode(record, attr, true, sample) : decode(record, attr, false, sample);
}
