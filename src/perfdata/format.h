/* Numbers of the perf.data format that the kernel's header lacks, or lacks in older versions. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

enum {
	RECORD_HEADER_SIZE = 8,
	PIPE_HEADER_SIZE = 16,
	FILE_HEADER_SIZE_V0 = 72, /* before there were features */
	FILE_HEADER_SIZE = 104,
};

enum record_type {
	RECORD_CALLCHAIN_DEFERRED = 22,
	RECORD_LAST_OF_KERNEL = RECORD_CALLCHAIN_DEFERRED,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_LAST_OF_TOOL = 84,
	RECORD_LAST_PLAUSIBLE = 0xffff, /* vendors count from 32768 */
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_TOTAL_MEM,
	FEATURE_CMDLINE,
	FEATURE_EVENT_DESC,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUP_DESC,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHE,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEM_TOPOLOGY,
	FEATURE_CLOCKID,
	FEATURE_DIR_FORMAT,
	FEATURE_BPF_PROG_INFO,
	FEATURE_BPF_BTF,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPS,
	FEATURE_CPU_DOMAIN_INFO,
	FEATURE_E_MACHINE,
	FEATURE_CLN_SIZE,
	FEATURES_KNOWN,
	FEATURE_BITS = 256,
};

/* Positions among the attr's bit fields. */
enum attr_flag {
	ATTR_INHERIT = 1,
	ATTR_EXCLUDE_USER = 4,
	ATTR_EXCLUDE_KERNEL = 5,
	ATTR_EXCLUDE_HV = 6,
	ATTR_FREQ = 10,
	ATTR_PRECISE_IP = 15, /* two bits */
	ATTR_SAMPLE_ID_ALL = 18,
	ATTR_EXCLUDE_HOST = 19,
	ATTR_EXCLUDE_GUEST = 20,
	ATTR_USE_CLOCKID = 25,
	ATTR_CONTEXT_SWITCH = 26,
	ATTR_WRITE_BACKWARD = 27,
};

enum {
	READ_FORMAT_LOST = 1 << 4,
	BRANCH_COUNTERS = 1 << 19,
	MISC_BUILD_ID_SIZE = 1 << 15,
	MISC_LOST_TO_FILTER = 1 << 15,
	EVENT_UPDATE_NAME = 2,
};

/* In a call chain: the next word is a cookie that names a later record with the user frames. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* A C bit field of a 64-bit word. Big-endian compilers lay fields out from the top bit. */
static inline uint64_t bit_field(uint64_t word, bool big_endian, unsigned position, unsigned width)
{
	return word >> (big_endian ? 64 - position - width : position) & ((1ULL << width) - 1);
}
