/* The call tree under each of a report's roots. */
#pragma once

#include "query/report.h"

MUST struct pidx_error *trees_make(struct report *report);
