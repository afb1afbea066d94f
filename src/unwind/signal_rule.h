/* The frame that the kernel puts under a signal handler, known by the code that it returns to. */
#pragma once

#include "unwind/code_walk.h"

/* False if the address is not in such code. */
bool signal_rule(const struct code_span *code, uint64_t address, bool is_return, struct rule *rule);
