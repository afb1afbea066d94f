#include "index/data_source.h"

/* Where the members of union perf_mem_data_src begin. */
enum {
	OPERATION = 0,
	LEVEL = 5,
	SNOOP = 19,
	LOCK = 24,
	TLB = 26,
	LEVEL_NUMBER = 33,
	REMOTE = 37,
	MORE_SNOOP = 38,
	BLOCKED = 40,
	HOPS = 43
};

/* The lowest bits of a level and of a TLB access. */
enum {
	NOT_AVAILABLE = 1,
	HIT = 2,
	MISS = 4
};

static unsigned bits_at(uint64_t source, unsigned first, unsigned count)
{
	return (unsigned)(source >> first) & ((1U << count) - 1);
}

/* The words of the bits that are set. False if there are none. */
static bool join_words(unsigned bits, const char *const *words, size_t count, const char *between,
		       struct text *out)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (bits >> i & 1 && words[i]) {
			text_printf(out, "%s%s", any ? between : "", words[i]);
			any = true;
		}
	}
	return any;
}

static void spell_level(uint64_t source, struct text *out)
{
	static const char *const by_bit[] = { [3] = "L1",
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
	static const char *const by_number[16] = { [1] = "L1", "L2",	    "L3",
						   "L4",       "L2 MHB",    "Memory-side Cache",
						   "L0",       "Uncached",  "CXL",
						   "I/O",      "Any cache", "LFB/MAB",
						   "RAM",      "PMEM" };
	static const char *const hops[8] = {
		[1] = "core, same node", "node, same socket", "socket, same board", "board"
	};
	unsigned level = bits_at(source, LEVEL, 14), number = bits_at(source, LEVEL_NUMBER, 4);
	const char *distance = hops[bits_at(source, HOPS, 3)];

	if (by_number[number]) {
		text_printf(out, "%s%s%s%s", bits_at(source, REMOTE, 1) ? "Remote " : "",
			    distance ? distance : "", distance ? " " : "", by_number[number]);
	} else if (!join_words(level, by_bit, COUNT_OF(by_bit), " or ", out)) {
		text_puts(out, "N/A");
		return;
	}
	text_puts(out, level & HIT ? " hit" : level & MISS ? " miss" : "");
}

static void spell_tlb(unsigned tlb, struct text *out)
{
	static const char *const words[] = { "N/A", [3] = "L1", "L2", "Walker", "Fault" };

	if (!join_words(tlb, words, COUNT_OF(words), " or ", out))
		text_puts(out, "N/A");
	text_printf(out, "%s%s", tlb & HIT ? " hit" : "", tlb & MISS ? " miss" : "");
}

static void spell_snoop(uint64_t source, struct text *out)
{
	static const char *const words[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };

	if (!join_words(bits_at(source, SNOOP, 5) | bits_at(source, MORE_SNOOP, 2) << 5, words,
			COUNT_OF(words), " or ", out))
		text_puts(out, "N/A");
}

void data_source_spell(uint64_t source, enum field_coding part, struct text *out)
{
	static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };
	static const char *const locks[] = { "No", "N/A", "Yes", "N/A" };
	static const char *const causes[] = { [1] = "Data", "Addr" };
	unsigned blocked = bits_at(source, BLOCKED, 3);

	switch (part) {
	case CODING_MEMORY_LEVEL:
		spell_level(source, out);
		break;
	case CODING_MEMORY_TLB:
		spell_tlb(bits_at(source, TLB, 7), out);
		break;
	case CODING_MEMORY_SNOOP:
		spell_snoop(source, out);
		break;
	case CODING_MEMORY_OPERATION:
		text_puts(out, operations[__builtin_ctz(bits_at(source, OPERATION, 5) | 1 << 5)]);
		break;
	case CODING_MEMORY_LOCK:
		text_puts(out, locks[bits_at(source, LOCK, 2)]);
		break;
	default:
		if (blocked & NOT_AVAILABLE ||
		    !join_words(blocked, causes, COUNT_OF(causes), " ", out))
			text_puts(out, "N/A");
	}
}
