/* The header as text, under the labels that `perf report --header-only -I` uses. */
#include "perfdata/features.h"

#include "base/units.h"

#include <inttypes.h>
#include <pidx/query.h>
#include <time.h>

/* One feature being described. */
struct section {
	const struct recording *recording;
	struct cursor c;
	struct text *out;
};

/* A line of the header cannot be forged by a string that holds a line end. */
static void put(struct section *s, const char *before, struct bytes string, const char *after)
{
	SCOPED_TEXT raw = { 0 };

	text_puts(s->out, before);
	text_escape(s->out, text_set(&raw, "%.*s", BYTES_ARGUMENTS(string)), ESCAPE_TERMINAL);
	text_puts(s->out, after);
}

static void put_string(struct section *s, const char *before, const char *after)
{
	put(s, before, features_string(&s->c), after);
}

static void put_event_name(struct section *s, const struct event *event)
{
	text_escape(s->out, event->name, ESCAPE_TERMINAL);
}

/* Loops over a count that the file gives, for as long as there are bytes. */
#define FOR_COUNT(s, i, count)                                                                     \
	for (uint64_t i = 0, i##_end = (count); (i) < i##_end && (s)->c.left; (i)++)

static void put_list(struct section *s, const char *before, const char *after)
{
	FOR_COUNT(s, i, cursor_u32(&s->c))
		put_string(s, before, after);
}

static void describe_cpu_counts(struct section *s)
{
	uint32_t available = cursor_u32(&s->c), online = cursor_u32(&s->c);

	text_printf(s->out, "nrcpus online : %u\nnrcpus avail : %u\n", online, available);
}

static void describe_memory(struct section *s)
{
	text_printf(s->out, "total memory : %" PRIu64 " kB\n", cursor_u64(&s->c));
}

static void describe_command(struct section *s)
{
	text_puts(s->out, "cmdline :");
	put_list(s, " ", "");
	text_putc(s->out, '\n');
}

static void describe_events(struct section *s)
{
	vec_each(event, &s->recording->events.list) {
		text_puts(s->out, "event : name = ");
		put_event_name(s, event);
		vec_each(id, &event->ids)
			text_printf(s->out, "%s%" PRIu64, id == event->ids.at ? ", id = { " : ", ",
				    *id);
		text_puts(s->out, event->ids.count ? " }" : "");
		attr_describe(&event->attr, s->out);
		text_putc(s->out, '\n');
	}
}

/* Sockets and threads; then, from later writers, ids per CPU; then dies, and their ids. */
static void describe_cpu_topology(struct section *s)
{
	struct cursor counts = features_cursor(s->recording, FEATURE_NRCPUS);
	uint32_t cpus = cursor_u32(&counts);

	put_list(s, "sibling sockets : ", "\n");
	put_list(s, "sibling threads : ", "\n");
	struct cursor ids =
		cursor_over(cursor_bytes(&s->c, s->c.left ? 8ULL * cpus : 0), s->c.swap);
	if (s->c.left)
		put_list(s, "sibling dies    : ", "\n");
	for (uint32_t cpu = 0; ids.left; cpu++) {
		text_printf(s->out, "CPU %u: Core ID %d, ", cpu, (int32_t)cursor_u32(&ids));
		if (s->c.left)
			text_printf(s->out, "Die ID %d, ", (int32_t)cursor_u32(&s->c));
		text_printf(s->out, "Socket ID %d\n", (int32_t)cursor_u32(&ids));
	}
}

static void describe_numa(struct section *s)
{
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		uint32_t node = cursor_u32(&s->c);
		uint64_t total = cursor_u64(&s->c), unused = cursor_u64(&s->c);

		text_printf(s->out,
			    "node%u meminfo  : total = %" PRIu64 " kB, free = %" PRIu64
			    " kB\nnode%u",
			    node, total, unused, node);
		put_string(s, " cpu list : ", "\n");
	}
}

static void describe_pmus(struct section *s)
{
	text_puts(s->out, "pmu mappings:");
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		uint32_t type = cursor_u32(&s->c);

		put_string(s, i ? ", " : " ", " = ");
		text_printf(s->out, "%u", type);
	}
	text_putc(s->out, '\n');
}

static void describe_groups(struct section *s)
{
	const struct events *events = &s->recording->events;

	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		struct bytes name = features_string(&s->c);
		uint64_t leader = cursor_u32(&s->c), end = leader + cursor_u32(&s->c);

		put(s,
		    "group: ", bytes_start_with(name, "{anon_group}") ? (struct bytes){ 0 } : name,
		    "{");
		for (uint64_t member = leader; member < end && member < events->list.count;
		     member++) {
			text_puts(s->out, member > leader ? "," : "");
			put_event_name(s, &events->list.at[member]);
		}
		text_puts(s->out, "}\n");
	}
}

static void describe_caches(struct section *s)
{
	cursor_u32(&s->c);
	text_puts(s->out, "CPU cache info:\n");
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		text_printf(s->out, " L%u", cursor_u32(&s->c));
		cursor_take(&s->c, 12); /* line size, sets and ways */
		put_string(s, " ", " ");
		put_string(s, "", " ");
		put_string(s, "[", "]\n");
	}
}

static void describe_sample_times(struct section *s)
{
	uint64_t first = cursor_u64(&s->c), last = cursor_u64(&s->c);

	if (first < PIDX_NO_TIME)
		text_printf(s->out, "time of first sample : %" PRIu64 ".%06" PRIu64 "\n",
			    first / NS_PER_SECOND, first % NS_PER_SECOND / 1000);
	if (last >= PIDX_NO_TIME)
		return;
	text_printf(s->out, "time of last sample : %" PRIu64 ".%06" PRIu64 "\n",
		    last / NS_PER_SECOND, last % NS_PER_SECOND / 1000);
	text_printf(s->out, "sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static void describe_memory_node(struct section *s, uint64_t block_size)
{
	uint64_t node = cursor_u64(&s->c);

	cursor_u64(&s->c);
	uint64_t bits = cursor_u64(&s->c), blocks = 0;
	const uint8_t *bitmap = cursor_take_items(&s->c, bits / 64 + (bits % 64 > 0), 8);
	SCOPED_TEXT ranges = { 0 };

	for (uint64_t bit = 0; bitmap && bit < bits; bit++) {
		uint64_t first = bit;

		while (bit < bits && features_bit(s->recording, bitmap, bit))
			bit++;
		if (bit > first)
			text_printf(&ranges, "%s%" PRIu64, blocks ? "," : "", first);
		if (bit > first + 1)
			text_printf(&ranges, "-%" PRIu64, bit - 1);
		blocks += bit - first;
	}
	uint64_t size = blocks * block_size;
	unsigned unit = 0;
	for (; size >= 1024 && unit < 3; unit++)
		size /= 1024;
	text_printf(s->out, " %3" PRIu64 " [%" PRIu64 "%c]: %s\n", node, size, "BKMG"[unit],
		    text_string(&ranges));
}

static void describe_memory_topology(struct section *s)
{
	cursor_u64(&s->c);
	uint64_t block_size = cursor_u64(&s->c), nodes = cursor_u64(&s->c);

	text_printf(s->out, "memory nodes (nr %" PRIu64 ", block size %#" PRIx64 "):\n", nodes,
		    block_size);
	FOR_COUNT(s, i, nodes)
		describe_memory_node(s, block_size);
}

static void describe_clock_resolution(struct section *s)
{
	uint64_t ns = cursor_u64(&s->c);

	text_printf(s->out, "clockid frequency: %g MHz\n", ns ? 1000 / (double)ns : 0);
}

static void describe_folder(struct section *s)
{
	text_printf(s->out, "directory data version : %" PRIu64 "\n", cursor_u64(&s->c));
}

/* `info` is a struct bpf_prog_info, whose pointers have become offsets into `data`. */
static void describe_bpf_program(struct section *s, struct cursor info, struct cursor data)
{
	struct cursor addresses = data, sizes = data;

	cursor_u32(&info);
	text_printf(s->out, "bpf_prog_info %u: bpf_prog_", cursor_u32(&info));
	struct bytes tag = cursor_bytes(&info, 8);
	text_hex(s->out, tag.data, tag.size);
	cursor_take(&info, 48);
	struct bytes name = cursor_string(&info, 16);
	put(s, name.size ? "_" : "", name, "");
	cursor_take(&info, 24);
	uint32_t functions = cursor_u32(&info);
	cursor_u32(&info);
	cursor_take(&addresses, cursor_u64(&info));
	cursor_take(&sizes, cursor_u64(&info));
	for (; functions && addresses.left; functions--) {
		uint64_t address = cursor_u64(&addresses);

		text_printf(s->out, " addr %#" PRIx64 " size %u", address, cursor_u32(&sizes));
	}
	text_putc(s->out, '\n');
}

static void describe_bpf_programs(struct section *s)
{
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		uint32_t info_size = cursor_u32(&s->c), data_size = cursor_u32(&s->c);

		cursor_u64(&s->c);
		struct cursor info = cursor_over(cursor_bytes(&s->c, info_size), s->c.swap);
		describe_bpf_program(s, info,
				     cursor_over(cursor_bytes(&s->c, data_size), s->c.swap));
	}
}

static void describe_btf(struct section *s)
{
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		text_printf(s->out, "btf info of id %u\n", cursor_u32(&s->c));
		cursor_take(&s->c, cursor_u32(&s->c));
	}
}

static void describe_compression(struct section *s)
{
	cursor_u32(&s->c);
	uint32_t type = cursor_u32(&s->c), level = cursor_u32(&s->c), ratio = cursor_u32(&s->c);

	text_printf(s->out, "compressed : %s, level = %u, ratio = %u\n",
		    type == 1 ? "Zstd" : "Unknown", level, ratio);
}

static void put_capabilities(struct section *s)
{
	text_puts(s->out, " pmu capabilities:");
	uint32_t count = cursor_u32(&s->c);

	text_puts(s->out, count ? "" : " not available");
	FOR_COUNT(s, i, count) {
		put_string(s, i ? ", " : " ", "=");
		put_string(s, "", "");
	}
	text_putc(s->out, '\n');
}

static void describe_cpu_capabilities(struct section *s)
{
	text_puts(s->out, "cpu");
	put_capabilities(s);
}

static void describe_pmu_capabilities(struct section *s)
{
	FOR_COUNT(s, pmu, cursor_u32(&s->c)) {
		struct section capabilities = *s;

		/* The PMU's name follows its capabilities. */
		FOR_COUNT(s, i, 2ULL * cursor_u32(&s->c))
			features_string(&s->c);
		put_string(s, "", "");
		put_capabilities(&capabilities);
	}
}

static void put_date(struct text *out, time_t seconds)
{
	struct tm parts;
	char date[64] = "?";

	if (gmtime_r(&seconds, &parts))
		strftime(date, sizeof(date), "%F %T", &parts);
	text_puts(out, date);
}

static void describe_clock(struct section *s)
{
	static const char *const names[] = { [0] = "realtime",
					     [1] = "monotonic",
					     [4] = "monotonic_raw",
					     [7] = "boottime",
					     [11] = "tai" };
	struct clock_reference reference;

	s->c.overrun = !features_clock(s->recording, &reference);
	if (s->c.overrun)
		return;
	uint32_t id = reference.clock_id;
	uint64_t wall = reference.wall_ns, clock = reference.clock_ns;
	const char *name = id < COUNT_OF(names) && names[id] ? names[id] : "unknown";

	text_printf(s->out, "clockid: %s (%u)\nreference time: ", name, id);
	put_date(s->out, (time_t)(wall / NS_PER_SECOND));
	text_printf(s->out,
		    ".%06" PRIu64 " UTC = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64
		    " (%s)\n",
		    wall % NS_PER_SECOND / 1000, wall / NS_PER_SECOND, wall % NS_PER_SECOND / 1000,
		    clock / NS_PER_SECOND, clock % NS_PER_SECOND, name);
}

static void describe_hybrid(struct section *s)
{
	text_puts(s->out, "hybrid cpu system:\n");
	FOR_COUNT(s, i, cursor_u32(&s->c)) {
		put_string(s, "", " cpu list : ");
		put_string(s, "", "\n");
	}
}

static void describe_machine(struct section *s)
{
	text_printf(s->out, "e_machine : %u\n", cursor_u32(&s->c));
	text_printf(s->out, "  e_flags : %u\n", cursor_u32(&s->c));
}

static void describe_cache_line(struct section *s)
{
	text_printf(s->out, "cacheline size: %u\n", cursor_u32(&s->c));
}

static void describe_build_ids(struct section *s)
{
	vec_each(entry, &s->recording->build_ids) {
		text_printf(s->out, "build-id : %s ", build_id_text(&entry->id).hex);
		text_escape(s->out, strings_at(&s->recording->sideband.names, entry->path),
			    ESCAPE_TERMINAL);
		text_putc(s->out, '\n');
	}
}

/* Each has a function, or is one string under a label, or only says something by being there. */
static const struct {
	const char *name;
	void (*describe)(struct section *s);
	const char *label, *says;
} features[FEATURES_KNOWN] = {
#define FEATURE(id, ...) [FEATURE_##id] = { .name = #id, __VA_ARGS__ }
	FEATURE(TRACING_DATA, .says = "contains tracepoint formats\n"),
	FEATURE(BUILD_ID, .says = ""),
	FEATURE(HOSTNAME, .label = "hostname : "),
	FEATURE(OSRELEASE, .label = "os release : "),
	FEATURE(VERSION, .label = "perf version : "),
	FEATURE(ARCH, .label = "arch : "),
	FEATURE(NRCPUS, .describe = describe_cpu_counts),
	FEATURE(CPUDESC, .label = "cpudesc : "),
	FEATURE(CPUID, .label = "cpuid : "),
	FEATURE(TOTAL_MEM, .describe = describe_memory),
	FEATURE(CMDLINE, .describe = describe_command),
	FEATURE(EVENT_DESC, .says = ""),
	FEATURE(CPU_TOPOLOGY, .describe = describe_cpu_topology),
	FEATURE(NUMA_TOPOLOGY, .describe = describe_numa),
	FEATURE(BRANCH_STACK, .says = "contains samples with branch stack\n"),
	FEATURE(PMU_MAPPINGS, .describe = describe_pmus),
	FEATURE(GROUP_DESC, .describe = describe_groups),
	FEATURE(AUXTRACE, .says = "contains AUX area data (e.g. instruction trace)\n"),
	FEATURE(STAT, .says = "contains stat data\n"),
	FEATURE(CACHE, .describe = describe_caches),
	FEATURE(SAMPLE_TIME, .describe = describe_sample_times),
	FEATURE(MEM_TOPOLOGY, .describe = describe_memory_topology),
	FEATURE(CLOCKID, .describe = describe_clock_resolution),
	FEATURE(DIR_FORMAT, .describe = describe_folder),
	FEATURE(BPF_PROG_INFO, .describe = describe_bpf_programs),
	FEATURE(BPF_BTF, .describe = describe_btf),
	FEATURE(COMPRESSED, .describe = describe_compression),
	FEATURE(CPU_PMU_CAPS, .describe = describe_cpu_capabilities),
	FEATURE(CLOCK_DATA, .describe = describe_clock),
	FEATURE(HYBRID_TOPOLOGY, .describe = describe_hybrid),
	FEATURE(PMU_CAPS, .describe = describe_pmu_capabilities),
	FEATURE(CPU_DOMAIN_INFO, .says = "contains scheduler domains\n"),
	FEATURE(E_MACHINE, .describe = describe_machine),
	FEATURE(CLN_SIZE, .describe = describe_cache_line),
};

static void describe_feature(struct section *s, enum feature feature)
{
	s->c = features_cursor(s->recording, feature);
	if (features[feature].describe)
		features[feature].describe(s);
	else if (features[feature].label)
		put_string(s, features[feature].label, "\n");
	else
		text_puts(s->out, features[feature].says);
	if (s->c.overrun)
		text_printf(s->out, "(%s is malformed)\n", features[feature].name);
}

void recording_describe(const struct recording *recording, struct text *out)
{
	struct section s = { .recording = recording, .out = out };
	struct clock_reference reference;

	/* perf gives the file's time here, which a copy changes. */
	text_puts(out, "captured on    : ");
	if (features_clock(recording, &reference)) {
		put_date(out, (time_t)(reference.wall_ns / NS_PER_SECOND));
		text_puts(out, " UTC\n");
	} else {
		text_puts(out, "unknown; perf record -k CLOCK_MONOTONIC keeps the date\n");
	}
	text_printf(out,
		    "header version : %d\ndata offset    : %" PRIu64 "\ndata size      : %" PRIu64
		    "\nfeat offset    : %" PRIu64 "\n",
		    !recording->old_magic, recording->data_offset, recording->data_size,
		    recording->data_offset + recording->data_size);
	for (enum feature feature = 1; feature < FEATURES_KNOWN; feature++) {
		if (feature == FEATURE_EVENT_DESC)
			describe_events(&s);
		if (recording->has_feature[feature])
			describe_feature(&s, feature);
	}
	describe_build_ids(&s);
	text_puts(out, "missing features:");
	for (enum feature feature = 1; feature < FEATURES_KNOWN; feature++)
		if (!recording->has_feature[feature])
			text_printf(out, " %s", features[feature].name);
	text_puts(out, recording->shortfall.unknown_features ? "\nunknown features:" : "");
	for (unsigned bit = FEATURES_KNOWN; bit < FEATURE_BITS; bit++)
		if (recording->has_feature[bit])
			text_printf(out, " %u", bit);
	text_putc(out, '\n');
}
