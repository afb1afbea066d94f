/* The findings of the health report, while they are collected. */
#pragma once

#include "build/profile.h"

struct health {
	const struct profile *profile;
	struct draft *draft;
	struct strings *warnings;
	VEC(struct index_finding) findings;
	VEC(struct index_search) searches;
	struct text detail, remedy;
	struct text incomplete; /* the reasons for the build's one line of warning */
};

void health_deinit(struct health *health);
/* Leaves the formatted detail in `health->detail`. */
PRINTF(6)
MUST struct pidx_error *finding_add(struct health *health, const char *kind, const char *subject,
				    uint64_t samples, const char *remedy, const char *detail, ...);
/* A line for the user at the end of the build; equal ones come once. */
MUST struct pidx_error *finding_warn(struct health *health, const char *line);
MUST struct pidx_error *health_check_binary(struct health *health, uint32_t number);
MUST struct pidx_error *health_check_fields(struct health *health, const struct field_plan *plan,
					    const struct resolved *resolved);
