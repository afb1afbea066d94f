#include "query/sources.h"

#include "branches/rows.h"
#include "causes/cause_rows.h"
#include "causes/latency.h"
#include "query/notes.h"
#include "query/span_sources.h"
#include "waits/sources.h"

struct source_kind {
	const char *option;
	/*
	 * Derives an index from one that is stored and not joined. It leaves *out NULL if the
	 * recording lacks what it needs; even after an error, *out is NULL or to be closed.
	 */
	struct pidx_error *(*open)(struct pidx_index *stored, const struct pidx_query *query,
				   struct jobs jobs, struct pidx_index **out);
	const char *needs; /* what that is, and the options of perf record that supply it */
	/* May be NULL. Checks the source's own members of a query, and fills in its defaults. */
	struct pidx_error *(*choose)(struct pidx_query *query);
};

static const struct source_kind kinds[] = {
	[PIDX_ROWS_SAMPLES] = { 0 },
	[PIDX_ROWS_OFF_CPU] = { "--off-cpu", waits_open_off_cpu, WAITS_NEED, NULL },
	[PIDX_ROWS_WALL] = { "--wall", waits_open_wall, WAITS_NEED, NULL },
	[PIDX_ROWS_LATENCY] = { "--latency", latency_open, WAITS_NEED, NULL },
	[PIDX_ROWS_BRANCHES] = { "--branches", branch_rows_open, BRANCHES_NEED,
				 branch_rows_choose },
	[PIDX_ROWS_SYSCALLS] = { "--syscalls", syscalls_open,
				 "the entries and exits of system calls; record them with pidx record --syscalls, or with perf record -e 'raw_syscalls:*' -g",
				 syscalls_choose },
	[PIDX_ROWS_SPAN] = { "--span", span_open, .choose = span_choose },
};

struct pidx_error *source_choose(struct pidx_query *query, bool compares)
{
	if ((size_t)query->rows >= COUNT_OF(kinds))
		return error_usage("there is no source of rows with the number %d", query->rows);
	if (causes_are_wanted(query))
		return causes_choose(query, compares);
	return kinds[query->rows].choose ? kinds[query->rows].choose(query) : NULL;
}

static struct pidx_error *open_part(const struct pidx_query *query, struct jobs jobs,
				    struct pidx_index *stored, struct pidx_index **out)
{
	const struct source_kind *kind = &kinds[query->rows];

	TRY((causes_are_wanted(query) ? causes_open : kind->open)(stored, query, jobs, out));
	if (!*out)
		return error_new("%s: %s needs %s", stored->path, kind->option, kind->needs);
	return NULL;
}

static const char *note_of(const struct pidx_index *part)
{
	return part->note ? part->note : "";
}

/* What holds for all inputs is said once. */
static struct pidx_error *add_notes(const struct source *source, const struct pidx_index *stored,
				    struct text *notes)
{
	const char *first = note_of(source->parts.at[0]);
	bool differ = false;

	vec_each(part, &source->parts)
		differ |= strcmp(note_of(*part), first) != 0;
	if (!differ)
		return *first ? notes_add(notes, "%s%s",
					  source->parts.count > 1 ? "in each input: " : "", first)
			      : NULL;
	for (size_t i = 0; i < source->parts.count; i++)
		if (*note_of(source->parts.at[i]))
			TRY(notes_add(notes, "%s: %s", stored->parts[i].index->path,
				      note_of(source->parts.at[i])));
	return NULL;
}

struct pidx_error *source_open(struct source *source, const struct pidx_query *query,
			       struct jobs jobs, struct text *notes, struct pidx_index **index)
{
	const struct pidx_index *stored = *index;
	size_t count = stored->part_count - stored->compares;

	if (!kinds[query->rows].open)
		return NULL;
	TRY(vec_resize(&source->parts, stored->part_count));
	for (size_t i = 0; i < stored->part_count; i++)
		TRY(open_part(query, jobs, stored->parts[i].index, &source->parts.at[i]));
	TRY(add_notes(source, stored, notes));
	if (stored->is_joined)
		TRY(pidx_index_join(source->parts.at, count,
				    stored->compares ? source->parts.at[count] : NULL,
				    &source->joined));
	*index = stored->is_joined ? source->joined : source->parts.at[0];
	return NULL;
}

void source_close(struct source *source)
{
	pidx_index_close(source->joined);
	vec_each(part, &source->parts)
		pidx_index_close(*part);
	vec_deinit(&source->parts);
}
