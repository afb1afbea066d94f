#pragma once
#include "base/arena.h"
#include "query/plan.h"
struct report;
MUST struct pidx_error *schema_make(struct report *report);
