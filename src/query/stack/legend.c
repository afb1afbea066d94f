#include "query/stack/legend.h"

void legend_deinit(struct legend *legend)
{
	vec_deinit(&legend->matches);
	vec_deinit(&legend->exact_names);
	vec_deinit(&legend->sites);
	vec_deinit(&legend->addresses);
}

static uint32_t first_site_label(const struct pidx_index *index)
{
	return legend_first_thread(index) + (uint32_t)index_count(index, ARRAY_THREADS);
}

struct pidx_error *legend_add_site(struct legend *legend, struct label_site site, uint32_t *label)
{
	*label = first_site_label(legend->index) + (uint32_t)legend->sites.count;
	return vec_push(&legend->sites, site);
}

void legend_end_sites(struct legend *legend)
{
	legend->first_address_label =
		first_site_label(legend->index) + (uint32_t)legend->sites.count;
}

struct label_site legend_site(const struct legend *legend, uint32_t label)
{
	if (label < legend_first_thread(legend->index))
		return (struct label_site){ .function = label };
	if (label < first_site_label(legend->index) || label >= legend->first_address_label)
		return (struct label_site){ 0 };
	return legend->sites.at[label - first_site_label(legend->index)];
}

struct pidx_label legend_describe(const struct legend *legend, uint32_t label)
{
	const struct pidx_index *index = legend->index;
	const struct index_tables *tables = &index->tables;

	if (label >= legend->first_address_label)
		return (struct pidx_label){
			.has_address = true,
			.address = legend->addresses.at[label - legend->first_address_label]
		};
	if (label >= legend_first_thread(index) && label < first_site_label(index))
		return (struct pidx_label){
			.name = index_string(
				index, tables->threads[label - legend_first_thread(index)].comm)
		};

	struct label_site site = legend_site(legend, label);
	const struct index_function *function = &tables->functions[site.function];
	const struct index_frame *frame = &tables->frames[site.frame];
	const struct index_binary *binary =
		&tables->binaries[site.frame ? frame->binary : function->binary];
	struct pidx_label out = { .function = site.function,
				  .inlined = function->inlined,
				  .in_kernel = binary->flags & BINARY_IN_KERNEL,
				  .has_address = site.frame &&
						 !(frame->flags & (FRAME_ASIDE | FRAME_JOINT)),
				  .is_return = frame->flags & FRAME_RETURN,
				  .address = frame->address,
				  .file_offset = frame->offset,
				  .within = frame->within,
				  .line = tables->sources[site.source].line };

	if (tables->sources[site.source].file)
		out.file = index_string(index, tables->sources[site.source].file);
	if (!(binary->flags & BINARY_UNMAPPED)) {
		out.binary = index_string(index, binary->name);
		out.path = index_string(index, binary->path);
		out.build_id = index_string(index, binary->build_id);
	}
	if (!function->unknown) {
		out.name = index_string(index, function->names[legend->plan->query.demangle]);
		out.symbol = index_string(index, function->names[PIDX_DEMANGLE_NONE]);
	}
	out.matches = legend->matches.count && legend->matches.at[site.function];
	out.exact_name = legend->exact_names.count ? legend->exact_names.at[site.function] : NULL;
	return out;
}

bool legend_exact_name(const struct legend *legend, const struct exact_names *names, uint32_t label,
		       struct text *out)
{
	if (label >= legend_first_thread(legend->index) ||
	    legend->index->tables.functions[label].unknown)
		return false;
	exact_name(names, label,
		   !legend->plan->compares && legend->plan->query.inlining != PIDX_INLINE_NOWHERE,
		   out);
	return true;
}
