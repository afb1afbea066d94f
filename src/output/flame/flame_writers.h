/* The two forms of a flame graph. */
#pragma once

#include "output/writer.h"

MUST struct pidx_error *write_flame_svg(struct writer *writer);
MUST struct pidx_error *write_flame_json(struct writer *writer);
