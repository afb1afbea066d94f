#include "query/stack/step_rows.h"

void step_rows_deinit(struct step_rows *rows)
{
	stacks_deinit(&rows->stacks);
	dict_deinit(&rows->code_keys);
	dict_deinit(&rows->sample_keys);
	vec_deinit(&rows->code_key_of_label);
}

static struct pidx_error *number_code_keys(struct step_rows *rows, const struct tables *tables)
{
	const struct legend *legend = rows->stacks.labels.legend;
	bool by_frame = tables->plan->query.inlining != PIDX_INLINE_EVERYWHERE;
	struct key_part *part;

	for (uint32_t label = 0; label < legend_count(legend); label++) {
		struct label_site site = legend_site(legend, label);
		struct row_key key = { 0 };

		/* A tree shows the inlined calls that its table counts for their frame. */
		if (by_frame && site.frame) {
			site.function = tables->index->tables.frames[site.frame].function;
			site.source = tables->index->tables.frames[site.frame].source;
		}
		row_key_set_code(&key,
				 code_key_of(grouping_coding(tables->grouping),
					     &tables->index->tables, site.function, site.source));
		TRY(dict_get(&rows->code_keys, &key, &part));
		TRY(vec_push(&rows->code_key_of_label, (uint32_t)(part - rows->code_keys.at)));
	}
	return NULL;
}

struct pidx_error *step_rows_init(struct step_rows *rows, const struct tables *tables,
				  struct legend *legend)
{
	const struct grouping of_samples = grouping_without_code(tables->grouping);
	struct row_sum *group;

	vec_each(sum, tables->sums) {
		struct row_key key = sum->key;

		key.function = key.file = key.line = 0;
		TRY(dict_get(&rows->sample_keys, &key, &group));
		group->shown = (uint32_t)(group - rows->sample_keys.at) + 1;
	}
	TRY(stacks_gather(&rows->stacks, legend, &of_samples, &rows->sample_keys));
	grouping_forget(tables->grouping);
	return number_code_keys(rows, tables);
}

struct row_key step_rows_key(const struct step_rows *rows, uint32_t sample_key, uint32_t code_key)
{
	struct row_key key = rows->sample_keys.at[sample_key].key;
	const struct row_key *code = &rows->code_keys.at[code_key].key;

	key.function = code->function;
	key.file = code->file;
	key.line = code->line;
	return key;
}
