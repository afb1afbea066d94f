#include "output/script/data.h"

#include "output/script/memory_level.h"
#include "output/words.h"

static const struct {
	const char *name;
	unsigned field;
	enum pidx_type type; /* a tracepoint may have a field of the same name */
	bool is_vital;	     /* the script's field cannot be given without it */
} sources[DATA_COLUMNS] = {
	[DATA_TRACE] = { "trace", FIELD(TRACE), PIDX_TYPE_STRING, true },
	[DATA_ADDRESS] = { "daddr", FIELD(ADDR), PIDX_TYPE_ADDRESS, false },
	[DATA_SYMBOL] = { "symbol_daddr", FIELD(ADDR), PIDX_TYPE_STRING, false },
	[DATA_OFFSET] = { "symoff_daddr", FIELD(ADDR), PIDX_TYPE_UNSIGNED, false },
	[DATA_FILE] = { "path_daddr", FIELD(ADDR), PIDX_TYPE_STRING, false },
	[DATA_SOURCE] = { "data_src", FIELD(DATA_SRC), PIDX_TYPE_ADDRESS, true },
	[DATA_OPERATION] = { "op", FIELD(DATA_SRC), PIDX_TYPE_STRING, false },
	[DATA_SNOOP] = { "snoop", FIELD(DATA_SRC), PIDX_TYPE_STRING, false },
	[DATA_TLB] = { "tlb", FIELD(DATA_SRC), PIDX_TYPE_STRING, false },
	[DATA_LOCK] = { "locked", FIELD(DATA_SRC), PIDX_TYPE_STRING, false },
	[DATA_BLOCKED] = { "blocked", FIELD(DATA_SRC), PIDX_TYPE_STRING, false },
	[DATA_WEIGHT] = { "local_weight", FIELD(WEIGHT), PIDX_TYPE_UNSIGNED, true },
	[DATA_LATENCY] = { "local_ins_lat", FIELD(INS_LAT), PIDX_TYPE_UNSIGNED, true },
	[DATA_CGROUP] = { "cgroup", FIELD(CGROUP), PIDX_TYPE_STRING, true },
	[DATA_PHYSICAL] = { "phys_daddr", FIELD(PHYS_ADDR), PIDX_TYPE_ADDRESS, true },
	[DATA_PAGE] = { "data_page_size", FIELD(DATA_PAGE_SIZE), PIDX_TYPE_UNSIGNED, true },
	[DATA_CODE_PAGE] = { "code_page_size", FIELD(CODE_PAGE_SIZE), PIDX_TYPE_UNSIGNED, true },
	/* No field of perf's stands for one branch. These are shown if the rows have them. */
	[DATA_FROM] = { "addr_from", 0, PIDX_TYPE_ADDRESS, false },
	[DATA_FROM_SYMBOL] = { "symbol_from", 0, PIDX_TYPE_STRING, false },
	[DATA_TO] = { "addr_to", 0, PIDX_TYPE_ADDRESS, false },
	[DATA_TO_SYMBOL] = { "symbol_to", 0, PIDX_TYPE_STRING, false },
	/* Nor for a system call. */
	[DATA_CALL] = { "syscall", 0, PIDX_TYPE_STRING, false },
	[DATA_RESULT] = { "ret", 0, PIDX_TYPE_SIGNED, false },
	[DATA_ERROR] = { "errno", 0, PIDX_TYPE_STRING, false },
	/* Nor for a wait. */
	[DATA_STATE] = { "state", 0, PIDX_TYPE_STRING, false },
	[DATA_WAKER] = { "waker", 0, PIDX_TYPE_STRING, false },
};

void script_data_list(unsigned fields, struct text *list)
{
	for (size_t i = 0; i < DATA_COLUMNS; i++)
		if (fields & sources[i].field)
			words_add(list, bytes_of(sources[i].name));
}

struct script_data script_data_of(const struct pidx_report *report)
{
	/* In any other, an address that is left out was 0. */
	bool is_old = pidx_index_predates_fields(pidx_report_index(report));
	struct script_data data = { 0 };

	for (size_t i = 0; i < DATA_COLUMNS; i++) {
		data.columns[i] = sample_column(report, sources[i].name);
		if (data.columns[i] != SIZE_MAX &&
		    report->columns[data.columns[i]].type != sources[i].type)
			data.columns[i] = SIZE_MAX;
		if (data.columns[i] == SIZE_MAX &&
		    (sources[i].is_vital || (is_old && i == DATA_ADDRESS)))
			data.lacking |= sources[i].field;
	}
	return data;
}

static struct pidx_value value_of(const struct script_data *data, const struct pidx_sample *sample,
				  enum data_column column)
{
	return data->columns[column] == SIZE_MAX ? (struct pidx_value){ .missing = true }
						 : sample->values[data->columns[column]];
}

static void put_string(struct pidx_value value, const char *otherwise, struct text *out)
{
	text_escape(out, value.missing ? otherwise : value.string, ESCAPE_TERMINAL);
}

static void put_address(const struct script_data *data, const struct pidx_sample *sample,
			unsigned fields, struct text *out)
{
	struct pidx_value offset = value_of(data, sample, DATA_OFFSET);

	put_hex(out, value_of(data, sample, DATA_ADDRESS).number, 16, ' ');
	if (fields & FIELD(SYM)) {
		text_putc(out, ' ');
		put_string(value_of(data, sample, DATA_SYMBOL), "[unknown]", out);
	}
	if (fields & FIELD(SYM) && fields & FIELD(SYMOFF) && !offset.missing) {
		text_puts(out, "+0x");
		put_hex(out, offset.number, 0, ' ');
	}
	if (fields & FIELD(DSO)) {
		text_puts(out, " (");
		put_string(value_of(data, sample, DATA_FILE), "[unknown]", out);
		text_putc(out, ')');
	}
}

static void put_source(struct script_data *data, const struct pidx_sample *sample, struct text *out)
{
	static const struct {
		const char *title;
		enum data_column column;
	} parts[] = { { "|SNP ", DATA_SNOOP },
		      { "|TLB ", DATA_TLB },
		      { "|LCK ", DATA_LOCK },
		      { "|BLK  ", DATA_BLOCKED } };
	uint64_t source = value_of(data, sample, DATA_SOURCE).number;
	size_t start = out->size;

	put_hex(out, source, 16, ' ');
	text_puts(out, " |OP ");
	put_string(value_of(data, sample, DATA_OPERATION), "N/A", out);
	text_puts(out, "|LVL ");
	put_memory_level(source, out);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		text_puts(out, parts[i].title);
		put_string(value_of(data, sample, parts[i].column), "N/A", out);
	}
	if (out->size - start > data->widest_source)
		data->widest_source = out->size - start;
	text_spaces(out, data->widest_source - (out->size - start));
}

/* As in "sleeping waker=make". */
static void put_wait(const struct script_data *data, const struct pidx_sample *sample,
		     struct text *out)
{
	struct pidx_value waker = value_of(data, sample, DATA_WAKER);

	put_string(value_of(data, sample, DATA_STATE), "", out);
	text_puts(out, waker.missing ? "" : " waker=");
	put_string(waker, "", out);
}

/* As in "openat = -2 ENOENT". */
static void put_call(const struct script_data *data, const struct pidx_sample *sample,
		     struct text *out)
{
	struct pidx_value result = value_of(data, sample, DATA_RESULT),
			  error = value_of(data, sample, DATA_ERROR);

	put_string(value_of(data, sample, DATA_CALL), "", out);
	if (!result.missing) {
		text_puts(out, " = ");
		put_signed(out, result.integer, 0);
	}
	text_puts(out, error.missing ? "" : " ");
	put_string(error, "", out);
}

void put_script_data(struct script_data *data, const struct pidx_sample *sample, unsigned fields,
		     bool names_address, struct text *out)
{
	if (data->columns[DATA_CALL] != SIZE_MAX)
		put_call(data, sample, out);
	if (data->columns[DATA_STATE] != SIZE_MAX)
		put_wait(data, sample, out);
	if (fields & FIELD(TRACE))
		put_string(value_of(data, sample, DATA_TRACE), "", out);
	if (fields & FIELD(ADDR))
		put_address(data, sample, names_address ? fields : 0, out);
	if (fields & FIELD(DATA_SRC))
		put_source(data, sample, out);
	if (fields & FIELD(WEIGHT))
		put_number(out, value_of(data, sample, DATA_WEIGHT).number, 16);
	if (fields & FIELD(INS_LAT))
		put_number(out, value_of(data, sample, DATA_LATENCY).number, 16);
	if (fields & FIELD(CGROUP)) {
		text_putc(out, ' ');
		put_string(value_of(data, sample, DATA_CGROUP), "unknown", out);
	}
}

static void put_page_size(uint64_t size, struct text *out)
{
	const char *unit = "BKMG";

	if (!size) {
		text_puts(out, " N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	text_putc(out, ' ');
	put_number(out, size, 0);
	text_putc(out, *unit);
}

static void put_branch_end(struct pidx_value address, struct pidx_value symbol, struct text *out)
{
	put_hex(out, address.number, 0, ' ');
	text_putc(out, ' ');
	text_escape(out, symbol.missing ? "[unknown]" : symbol.string, ESCAPE_TERMINAL);
}

void put_script_tail(const struct script_data *data, const struct pidx_sample *sample,
		     unsigned fields, struct text *out)
{
	if (fields & FIELD(PHYS_ADDR))
		put_hex(out, value_of(data, sample, DATA_PHYSICAL).number, 16, ' ');
	if (fields & FIELD(DATA_PAGE_SIZE))
		put_page_size(value_of(data, sample, DATA_PAGE).number, out);
	if (fields & FIELD(CODE_PAGE_SIZE))
		put_page_size(value_of(data, sample, DATA_CODE_PAGE).number, out);
	if (data->columns[DATA_FROM] == SIZE_MAX)
		return;
	text_puts(out, "  ");
	put_branch_end(value_of(data, sample, DATA_FROM), value_of(data, sample, DATA_FROM_SYMBOL),
		       out);
	text_puts(out, " => ");
	put_branch_end(value_of(data, sample, DATA_TO), value_of(data, sample, DATA_TO_SYMBOL),
		       out);
}
