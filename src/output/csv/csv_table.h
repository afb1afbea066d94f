/* Tables as CSV or TSV. */
#pragma once

#include "output/writer.h"

MUST struct pidx_error *write_csv_tables(struct writer *writer);
