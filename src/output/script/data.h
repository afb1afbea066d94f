/* The fields of `perf script` that are made of a sample's `values`. */
#pragma once

#include "output/samples/listing.h"
#include "output/script/fields.h"

enum data_column {
	DATA_TRACE,
	DATA_ADDRESS,
	DATA_SYMBOL,
	DATA_OFFSET,
	DATA_FILE,
	DATA_SOURCE,
	DATA_OPERATION,
	DATA_SNOOP,
	DATA_TLB,
	DATA_LOCK,
	DATA_BLOCKED,
	DATA_WEIGHT,
	DATA_LATENCY,
	DATA_CGROUP,
	DATA_PHYSICAL,
	DATA_PAGE,
	DATA_CODE_PAGE,
	DATA_FROM,
	DATA_FROM_SYMBOL,
	DATA_TO,
	DATA_TO_SYMBOL,
	DATA_CALL,
	DATA_RESULT,
	DATA_ERROR,
	DATA_STATE,
	DATA_WAKER,
	DATA_COLUMNS
};

struct script_data {
	size_t columns[DATA_COLUMNS]; /* among the report's; SIZE_MAX if it has none such */
	unsigned lacking;	      /* the script's fields that it therefore cannot give */
	size_t widest_source;	      /* perf pads each data_src to the widest so far */
};

/* Appends the names of our fields that those of the script are made of. */
void script_data_list(unsigned fields, struct text *list);
struct script_data script_data_of(const struct pidx_report *report);
/* Those between the event and the code's address. With data_src, samples must come in order. */
void put_script_data(struct script_data *data, const struct pidx_sample *sample, unsigned fields,
		     bool names_address, struct text *out);
/* Those that end the sample. */
void put_script_tail(const struct script_data *data, const struct pidx_sample *sample,
		     unsigned fields, struct text *out);
