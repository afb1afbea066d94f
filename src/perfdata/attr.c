#include "perfdata/attr.h"

#include "base/parse.h"

#include <inttypes.h>

enum style {
	DECIMAL,
	HEX,
	BITS,
	FLAGS
};

/* Names of bits are lists with a space between them, from bit 0. */
struct field {
	const char *label;
	size_t member, size;
	enum style style;
	const char *bit_names;
};

#define FIELD(name, ...)                                                                           \
	{                                                                                          \
#name, offsetof(struct attr, name), __VA_ARGS__                                    \
	}
#define LABELLED(label, name, ...)                                                                 \
	{                                                                                          \
		label, offsetof(struct attr, name), __VA_ARGS__                                    \
	}

static const char sample_names[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_names[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_names[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";
static const char flag_names[] =
	"disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle mmap "
	"comm freq inherit_stat enable_on_exec task watermark precise_ip mmap_data sample_id_all "
	"exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2 comm_exec "
	"use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output cgroup "
	"text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain defer_output";

/* In stored order. Each lies at the next multiple of its size. */
static const struct field fields[] = {
	FIELD(type, 4, DECIMAL, NULL),
	FIELD(size, 4, DECIMAL, NULL),
	FIELD(config, 8, HEX, NULL),
	LABELLED("{ sample_period, sample_freq }", sample_period, 8, DECIMAL, NULL),
	FIELD(sample_type, 8, BITS, sample_names),
	FIELD(read_format, 8, BITS, read_names),
	FIELD(flags, 8, FLAGS, flag_names),
	LABELLED("{ wakeup_events, wakeup_watermark }", wakeup_events, 4, DECIMAL, NULL),
	FIELD(bp_type, 4, DECIMAL, NULL),
	LABELLED("{ bp_addr, config1 }", config1, 8, HEX, NULL),
	LABELLED("{ bp_len, config2 }", config2, 8, HEX, NULL),
	FIELD(branch_sample_type, 8, BITS, branch_names),
	FIELD(sample_regs_user, 8, HEX, NULL),
	FIELD(sample_stack_user, 4, DECIMAL, NULL),
	FIELD(clockid, 4, DECIMAL, NULL),
	FIELD(sample_regs_intr, 8, HEX, NULL),
	FIELD(aux_watermark, 4, DECIMAL, NULL),
	FIELD(sample_max_stack, 2, DECIMAL, NULL),
	FIELD(aux_sample_size, 4, DECIMAL, NULL),
	FIELD(aux_action, 4, HEX, NULL),
	FIELD(sig_data, 8, HEX, NULL),
	FIELD(config3, 8, HEX, NULL),
};

static unsigned flag_width(unsigned position)
{
	return position == ATTR_PRECISE_IP ? 2 : 1;
}

bool attr_decode(struct bytes bytes, bool swap, struct attr *attr)
{
	if (bytes.size < PERF_ATTR_SIZE_VER0)
		return false;
	uint32_t stated = load_u32(bytes.data + 4, swap);
	if (stated < bytes.size)
		bytes.size = stated > PERF_ATTR_SIZE_VER0 ? stated : PERF_ATTR_SIZE_VER0;

	struct cursor c = cursor_over(bytes, swap);
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		cursor_take(&c, (size_t)(bytes.data - c.next) % field->size);
		uint64_t value = cursor_uint(&c, field->size);
		memcpy((char *)attr + field->member, &value, sizeof(value));
	}

	attr->has_wait_in_raw = false;
	uint64_t stored = attr->flags;
	attr->flags = 0;
	for (unsigned at = 0; at < 64; at += flag_width(at))
		attr->flags |= bit_field(stored, swap != HOST_BIG_ENDIAN, at, flag_width(at)) << at;
	return true;
}

static void describe_bits(const struct field *field, uint64_t value, struct text *out)
{
	struct bytes names = bytes_of(field->bit_names);
	bool first = true;

	for (unsigned at = 0, width; at < 64; at += width) {
		struct bytes name = parse_word(&names);

		width = field->style == FLAGS ? flag_width(at) : 1;
		unsigned part = (unsigned)bit_field(value, false, at, width);
		if (!part)
			continue;
		text_puts(out, field->style == FLAGS ? ", " : first ? "" : "|");
		if (name.size)
			text_append(out, name.data, name.size);
		else
			text_printf(out, "bit%u", at);
		if (field->style == FLAGS)
			text_printf(out, " = %u", part);
		first = false;
	}
}

void attr_describe(const struct attr *attr, struct text *out)
{
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++) {
		uint64_t value = load_u64((const uint8_t *)attr + field->member, false);

		if (!value)
			continue;
		if (field->style != FLAGS)
			text_printf(out, ", %s = ", field->label);
		if (field->bit_names)
			describe_bits(field, value, out);
		else
			text_printf(out, field->style == HEX ? "%#" PRIx64 : "%" PRIu64, value);
	}
}
