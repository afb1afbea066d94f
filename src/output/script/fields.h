/* The fields of `perf script`: which there are, and which -F chooses for each type of event. */
#pragma once

#include "base/text.h"

#include <pidx/about.h>

enum script_field {
	SCRIPT_COMM,
	SCRIPT_PID,
	SCRIPT_TID,
	SCRIPT_CPU,
	SCRIPT_TOD,
	SCRIPT_TIME,
	SCRIPT_PERIOD,
	SCRIPT_EVENT,
	SCRIPT_TRACE,
	SCRIPT_ADDR,
	SCRIPT_DATA_SRC,
	SCRIPT_WEIGHT,
	SCRIPT_INS_LAT,
	SCRIPT_CGROUP,
	SCRIPT_IP,
	SCRIPT_SYM,
	SCRIPT_SYMOFF,
	SCRIPT_DSO,
	SCRIPT_SRCLINE,
	SCRIPT_PHYS_ADDR,
	SCRIPT_DATA_PAGE_SIZE,
	SCRIPT_CODE_PAGE_SIZE,
	SCRIPT_FIELDS
};

/* A set of fields is a sum of these. */
#define FIELD(name) (1U << SCRIPT_##name)
#define PLACE (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))

enum script_type {
	SCRIPT_HARDWARE,
	SCRIPT_SOFTWARE,
	SCRIPT_TRACEPOINT,
	SCRIPT_RAW,
	SCRIPT_BREAKPOINT,
	SCRIPT_OTHER,
	SCRIPT_TYPES
};

struct script_choice {
	struct type_choice {
		unsigned fields;
		unsigned named;	 /* of those: it is an error if one cannot be given */
		bool is_changed; /* by -F */
	} of_type[SCRIPT_TYPES];
};

/* `fields` is that of a style. */
MUST struct pidx_error *script_choose(const char *fields, struct script_choice *out);
enum script_type script_type_of(const struct pidx_attr *attr);
const char *script_field_name(enum script_field field);
/* Takes from `*fields` those that an event's samples lack, and fails if one of them is `named`. */
MUST struct pidx_error *script_fit(const char *event, const struct pidx_attr *attr, unsigned named,
				   unsigned *fields);
