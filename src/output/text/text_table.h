/* Tables as aligned text. */
#pragma once

#include "output/writer.h"

MUST struct pidx_error *write_text_tables(struct writer *writer);
