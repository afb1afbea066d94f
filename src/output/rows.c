#include "output/rows.h"

#include "base/parallel.h"
#include "output/spool.h"

enum {
	PIECE_LINES = 768, /* their text stays in the cache, even in a deep tree */
	LINES_OF_ROW = 8   /* of a tree, that take as long to format */
};

/* At the start of a row if there is no branch. */
struct position {
	size_t row;
	const struct pidx_branch *branch;
};

struct piece {
	struct position first, end;
};

struct pager {
	const struct pidx_table *table;
	size_t count;
	struct row_steps steps;
	const void *context;
	struct position next;
	struct piece pieces[PARALLEL_MAX];
};

static struct pidx_error *take_piece(void *context, unsigned worker, bool *done)
{
	struct pager *pager = context;
	struct position at = pager->next;

	*done = at.row == pager->count;
	for (size_t lines = 0; lines < PIECE_LINES && at.row < pager->count; at.row += !at.branch) {
		lines += at.branch ? branch_lines(at.branch) : LINES_OF_ROW;
		at.branch =
			at.branch ? pidx_branch_next(at.branch) : pager->table->rows[at.row].tree;
	}
	pager->pieces[worker] = (struct piece){ pager->next, at };
	pager->next = at;
	return NULL;
}

static struct pidx_error *format_piece(void *context, unsigned worker, struct writer *own)
{
	const struct pager *pager = context;
	struct position at = pager->pieces[worker].first, end = pager->pieces[worker].end;

	for (; at.row < end.row + (end.branch != NULL);
	     at = (struct position){ at.row + 1, NULL }) {
		const struct pidx_row *row = &pager->table->rows[at.row];
		const struct pidx_branch *first = at.branch ? at.branch : row->tree,
					 *stop = at.row == end.row ? end.branch : NULL;

		if (!at.branch)
			pager->steps.begin(own, pager->context, row);
		if (first != stop)
			pager->steps.branches(own, pager->table, first, stop);
		if (!stop)
			pager->steps.end(own, pager->table, row);
	}
	return NULL;
}

struct pidx_error *write_rows(struct writer *writer, const struct pidx_table *table, size_t count,
			      struct row_steps steps, const void *context)
{
	struct pager pager = { .table = table, .count = count, .steps = steps, .context = context };
	bool done;

	/* The first piece is often the only one, and then no thread is started. */
	TRY(take_piece(&pager, 0, &done));
	TRY(format_piece(&pager, 0, writer));
	return pager.next.row < count
		       ? spool(writer, (struct spool_steps){ take_piece, format_piece }, &pager)
		       : NULL;
}
