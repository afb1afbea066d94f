/* Making the blocks of index/comm_totals.h from the finished samples. */
#pragma once

#include "base/crew.h"
#include "index/reader.h"
#include "index/writer.h"

/* A quick look, so that other recordings pay nothing. */
bool comm_totals_may_pay(const struct index_summary *summary);
/* `samples` is the index so far. Nothing is written unless it has far fewer rows than those. */
MUST struct pidx_error *comm_totals_write(struct pidx_index *samples, struct jobs jobs,
					  struct index_writer *writer);
