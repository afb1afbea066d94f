#include "output/script/memory_level.h"

#include <linux/perf_event.h>

static unsigned bits_at(uint64_t source, unsigned first, unsigned count)
{
	return (unsigned)(source >> first) & ((1U << count) - 1);
}

void put_memory_level(uint64_t source, struct text *out)
{
	static const char *const by_bit[14] = { "N/A",
						[3] = "L1",
						"LFB/MAB",
						"L2",
						"L3",
						"Local RAM",
						"Remote RAM (1 hop)",
						"Remote RAM (2 hops)",
						"Remote Cache (1 hop)",
						"Remote Cache (2 hops)",
						"I/O",
						"Uncached" };
	static const char *const by_number[16] = { [9] = "CXL", "I/O",	"Any cache", "LFB/MAB",
						   "RAM",	"PMEM", "N/A" };
	static const char *const distances[8] = {
		[1] = "core, same node ", "node, same socket ", "socket, same board ", "board "
	};
	unsigned level = bits_at(source, PERF_MEM_LVL_SHIFT, 14),
		 number = bits_at(source, PERF_MEM_LVLNUM_SHIFT, 4);
	const char *distance = distances[bits_at(source, PERF_MEM_HOPS_SHIFT, 3)], *between = "";
	size_t start = out->size;

	text_puts(out, bits_at(source, PERF_MEM_REMOTE_SHIFT, 1) ? "Remote " : "");
	text_puts(out, distance ? distance : "");
	for (unsigned i = 0; !distance && i < COUNT_OF(by_bit); i++) {
		if (level >> i & 1 && by_bit[i]) {
			text_printf(out, "%s%s", between, by_bit[i]);
			between = " or ";
		}
	}
	if (by_number[number])
		text_printf(out, "%s%s", between, by_number[number]);
	else if (number)
		text_printf(out, "%sL%u", between, number);
	text_puts(out, out->size == start ? "N/A" : "");
	text_puts(out, level & PERF_MEM_LVL_HIT ? " hit" : "");
	text_puts(out, level & PERF_MEM_LVL_MISS ? " miss" : "");
}
