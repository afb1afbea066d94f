/* Tables and their trees as JSON, a row to a line. */
#pragma once

#include "output/writer.h"

MUST struct pidx_error *write_json_tables(struct writer *writer);
