/* The header of a recording, as `perf script --header` prints it. */
#pragma once

#include "base/text.h"

#include <pidx/query.h>

/* That of each of the report's inputs. */
void put_script_header(const struct pidx_report *report, struct text *out);
