/* Each sample as `perf script` 6.1 prints it. */
#pragma once

#include "output/writer.h"

MUST struct pidx_error *write_script(struct writer *writer);
/* For struct format. */
MUST struct pidx_error *script_list_fields(const struct pidx_style *style, struct text *needed,
					   struct text *optional);
