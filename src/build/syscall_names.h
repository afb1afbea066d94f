/* The names of system calls and of their errors, as the kernel of a recording numbers them. */
#pragma once

#include "arch/arch.h"
#include "base/on_demand.h"
#include "base/text.h"
#include "timeline/timeline.h"

#include <seccomp.h>

#define SECCOMP_FUNCTIONS(EACH) EACH(seccomp_syscall_resolve_num_arch)

/* Zeroes make one that names nothing. */
struct syscall_tables {
	SECCOMP_FUNCTIONS(ON_DEMAND_MEMBER)
};

enum {
	LAST_ERRNO = 4095
};

MUST struct pidx_error *syscall_tables_load(struct syscall_tables *tables);
/* libseccomp's token for the calls of a process with these mappings; 0 if that is not known. */
uint32_t syscall_table_of(const struct arch *kernel, const struct timeline *timeline,
			  const struct range *mappings);
/* Each sets `out` to a name, or else to one that holds the number, and returns its string. */
const char *syscall_name(const struct syscall_tables *tables, uint32_t table, int32_t number,
			 struct text *out);
const char *errno_name(const struct arch *kernel, unsigned number, struct text *out);
