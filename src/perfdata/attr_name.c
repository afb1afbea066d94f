/* Event names made from the attr alone, spelled as perf spells them. */
#include "perfdata/attr.h"

#include <inttypes.h>

static const char *const hardware[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};
static const char *const software[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};
static const char *const caches[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};
/* By operation, then accesses or misses. */
static const char *const cache_counts[][2] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static void name_cache_event(uint64_t config, struct text *out)
{
	uint8_t cache = config, operation = config >> 8, result = config >> 16;

	if (cache < COUNT_OF(caches) && operation < COUNT_OF(cache_counts) && result < 2)
		text_printf(out, "%s-%s", caches[cache], cache_counts[operation][result]);
	else
		text_printf(out, "unknown-cache %#" PRIx64, config);
}

/* Modifiers name what is counted. They are left out where they say what perf would assume. */
static void add_modifiers(const struct attr *attr, struct text *out)
{
	bool no_kernel = attr_has(attr, ATTR_EXCLUDE_KERNEL),
	     no_hv = attr_has(attr, ATTR_EXCLUDE_HV);
	bool no_user = attr_has(attr, ATTR_EXCLUDE_USER),
	     no_host = attr_has(attr, ATTR_EXCLUDE_HOST);
	bool no_guest = attr_has(attr, ATTR_EXCLUDE_GUEST);
	bool levels = no_kernel || no_user || no_hv;
	size_t bare = out->size;

	text_putc(out, ':');
	if (levels)
		text_printf(out, "%s%s%s", no_kernel ? "" : "k", no_user ? "" : "u",
			    no_hv ? "" : "h");
	text_append(out, "ppp", attr_precise_ip(attr));
	if (no_host || no_guest == (levels || attr_precise_ip(attr)))
		text_printf(out, "%s%s", no_host ? "" : "H", no_guest ? "" : "G");
	if (out->size == bare + 1)
		out->size = bare;
}

void attr_default_name(const struct attr *attr, struct text *out)
{
	uint32_t generic = (uint32_t)attr->config; /* the upper half names a hybrid CPU's PMU */

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		text_puts(out,
			  generic < COUNT_OF(hardware) ? hardware[generic] : "unknown-hardware");
		break;
	case PERF_TYPE_SOFTWARE:
		text_puts(out,
			  generic < COUNT_OF(software) ? software[generic] : "unknown-software");
		break;
	case PERF_TYPE_HW_CACHE:
		name_cache_event(attr->config, out);
		break;
	case PERF_TYPE_RAW:
		text_printf(out, "raw %#" PRIx64, attr->config);
		break;
	case PERF_TYPE_BREAKPOINT:
		text_printf(out, "mem:%#" PRIx64 ":%s%s%s", attr->config1,
			    attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
			    attr->bp_type & 4 ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		text_puts(out, "unknown tracepoint");
		return;
	default:
		text_printf(out, "unknown attr type: %" PRIu64, attr->type);
		return;
	}
	add_modifiers(attr, out);
}
