#include "output/cells.h"

#include <math.h>

void put_value(struct text *out, enum pidx_type type, struct pidx_value value)
{
	switch (type) {
	case PIDX_TYPE_SIGNED:
		put_signed(out, value.integer, 0);
		break;
	case PIDX_TYPE_ADDRESS:
		text_puts(out, "0x");
		put_hex(out, value.number, 16, '0');
		break;
	case PIDX_TYPE_TIME:
		put_seconds(out, value.number, value.number % 1000 ? 9 : 6, 0);
		break;
	case PIDX_TYPE_PERCENT:
		put_percent(out, value.number, value.base, 0);
		break;
	case PIDX_TYPE_CHANGE:
		put_change(out, value.number, value.base);
		break;
	case PIDX_TYPE_REAL:
		text_printf(out, "%.15g", value.real);
		break;
	case PIDX_TYPE_POINTS:
		text_printf(out, "%.2f", value.real);
		break;
	default:
		put_number(out, value.number, 0);
	}
}

const char *cell_string(const struct pidx_column *column, const struct pidx_row *row,
			struct pidx_value value)
{
	return column->subject == PIDX_SUBJECT_BINARY && row->detail ? row->detail : value.string;
}

/* As in perf: the first fork is of the row, and later ones are of the stacks that go on. */
uint64_t branch_base(const struct pidx_report *report, const struct pidx_table *table,
		     const struct pidx_branch *branch)
{
	const struct pidx_branch *parent = branch->parent;

	if (report->graph_mode != PIDX_GRAPH_FRACTAL)
		return pidx_weigh(report, table->base);
	if (!parent || !parent->parent)
		return pidx_weigh(report, (parent ? parent : branch)->total);
	return pidx_weigh(report, parent->total) - pidx_weigh(report, parent->self);
}

void put_amount(const struct pidx_report *report, const struct pidx_table *table, uint64_t amount,
		struct text *out)
{
	if (!table->period_is_time || report->weigh_samples) {
		put_number(out, amount, 0);
		return;
	}
	/* Measured times are exact, however short. */
	if (report->has_intervals) {
		put_duration(out, amount);
		return;
	}
	/* printf is slow, so it only decides the halves. */
	if (amount % 100000 == 50000)
		text_printf(out, "%.1f", (double)amount / 1e6);
	else
		put_fixed(out, (uint64_t)llrint((double)amount / 1e5), 1);
	text_puts(out, " ms");
}

void put_amount_changed(const struct pidx_report *report, const struct pidx_table *table,
			uint64_t now, uint64_t before, struct text *out)
{
	text_putc(out, now < before ? '-' : '+');
	put_amount(report, table, now < before ? before - now : now - before, out);
}
