/*
 * Runs the instructions of an FDE up to an address. Only the registers that a sample can hold are
 * followed, so nothing is allocated. libdw's interpreter keeps a column for every number up to the
 * highest that is named, and a copy of them all for each remembered state.
 */
#pragma once

#include "unwind/cfi_entries.h"
#include "unwind/rule.h"

/* False if the instructions are damaged. `row` gets the addresses for which the rule holds. The
 * rule's expressions lie in the section. */
bool cfi_rule(const struct arch *arch, const struct cfi_section *section, const struct fde *fde,
	      uint64_t address, struct rule *rule, struct address_range *row);
