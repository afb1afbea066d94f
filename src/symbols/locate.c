#include "symbols/locate.h"

#include "symbols/search.h"

void located_deinit(struct located *found)
{
	struct elf_file *const files[] = { found->runtime, found->symbols, found->dwarf,
					   found->best.file };

	for (size_t i = 0; i < COUNT_OF(files); i++) {
		size_t first = 0;

		while (files[first] != files[i])
			first++;
		if (first == i)
			elf_file_close(files[i]);
	}
	*found = (struct located){ 0 };
}

static void log_refusal(struct search_log *log, const struct candidate *one,
			const struct build_id *wanted)
{
	const struct elf_file *file = one->file;

	if (one->evidence_only)
		return;
	if (one->standing == STANDING_REFUSED && one->doubt)
		search_log_refuse(log, file->path, "%s", one->doubt);
	else if (!build_id_equal(wanted, &file->build_id))
		search_log_refuse(log, file->path, "build-id mismatch: it has %s, not %s",
				  file->build_id.size ? build_id_text(&file->build_id).hex : "none",
				  wanted->size ? build_id_text(wanted).hex : "none");
	else
		search_log_refuse(log, file->path,
				  "another build, with its code laid out differently");
}

static uint64_t symtab_size(const struct elf_file *file)
{
	struct section table;

	return file->header.e_type != ET_REL && elf_find_section(file, ".symtab", &table)
		       ? table.header.sh_size
		       : 0;
}

static void take_what_it_has(struct located *found, struct elf_file *file)
{
	if (!found->runtime && file->has_code)
		found->runtime = file;
	/* strip -x leaves a part of the table. */
	if (file->has_symtab &&
	    (!found->symbols || symtab_size(file) > symtab_size(found->symbols)))
		found->symbols = file;
	if (!found->dwarf && file->has_dwarf)
		found->dwarf = file;
}

/* Takes from the candidates that have been found since the last call. */
static void complete(struct search *search, size_t *next, struct located *found)
{
	const struct elf_file *best = found->best.file;

	for (; *next < search->found.count; ++*next) {
		const struct candidate *one = &search->found.at[*next];
		/* A build-id makes a file a copy of the best one, whatever else was held against
		 * it. */
		bool admitted = best->build_id.size || one->standing <= found->best.standing ||
				(one->standing != STANDING_REFUSED && one->file->has_code);

		if (!one->evidence_only && admitted && is_same_build(best, one->file))
			take_what_it_has(found, one->file);
		else
			log_refusal(search->log, one, &best->build_id);
	}
}

static bool is_complete(const struct located *found)
{
	return found->runtime && found->symbols && found->dwarf;
}

static struct pidx_error *find_debug_files(struct search *search, bool searched_widely,
					   struct located *found)
{
	const struct build_id *id = &found->best.file->build_id;
	bool other_id = !build_id_equal(id, &search->binary->build_id);
	size_t next = 0;

	take_what_it_has(found, found->best.file);
	complete(search, &next, found);
	if (!is_complete(found) && other_id)
		TRY(search_by_id(search, id));
	complete(search, &next, found);
	if (!is_complete(found) && found->runtime)
		TRY(search_debuglink(search, found->runtime));
	complete(search, &next, found);
	if (!is_complete(found) && (other_id || !searched_widely))
		TRY(search_widely(search, id));
	complete(search, &next, found);
	if (!found->symbols || !found->dwarf)
		TRY(search_debuginfod(search, id, true));
	complete(search, &next, found);
	return NULL;
}

/* Sets *best to NULL if there is none. Looks further only while the code is missing. */
static struct pidx_error *find_best(struct search *search, const rejections *rejected,
				    bool *searched_widely, const struct candidate **best)
{
	const struct binary *binary = search->binary;

	TRY(search_by_name(search));
	TRY(search_by_id(search, &binary->build_id));
	*best = standing_rank(search->finder, binary, rejected, &search->found);
	if (*best && (*best)->file->has_code)
		return NULL;
	*searched_widely = true;
	TRY(search_widely(search, &binary->build_id));
	*best = standing_rank(search->finder, binary, rejected, &search->found);
	if (*best && (*best)->file->has_code)
		return NULL;
	TRY(search_debuginfod(search, &binary->build_id, false));
	if (!standing_rank(search->finder, binary, rejected, &search->found))
		TRY(search_debuginfod(search, &binary->build_id, true));
	*best = standing_rank(search->finder, binary, rejected, &search->found);
	return NULL;
}

struct pidx_error *locate(struct finder *finder, const struct binary *binary,
			  const rejections *rejected, struct located *found, struct search_log *log)
{
	SCOPED(search_deinit)
	struct search search = { .finder = finder, .binary = binary, .log = log };
	const struct candidate *best;
	bool searched_widely = false;

	TRY(search_begin(&search));
	TRY(find_best(&search, rejected, &searched_widely, &best));
	if (!best) {
		vec_each(one, &search.found)
			log_refusal(log, one, &binary->build_id);
		return NULL;
	}
	found->best = *best;
	struct pidx_error *error = find_debug_files(&search, searched_widely, found);

	vec_each(one, &search.found) {
		if (!one->file || (one->file != found->runtime && one->file != found->symbols &&
				   one->file != found->dwarf && one->file != found->best.file))
			continue;
		search_log_use_file(log, one->file->path);
		one->file = NULL;
	}
	log->trust = TRUST_UNVERIFIED;
	return error;
}

static void take_shared_dwarf(struct search *search, const struct build_id *id,
			      struct elf_file **out)
{
	for (; !*out && search->found.count; search->found.count--) {
		struct candidate *one = &search->found.at[search->found.count - 1];

		if (build_id_equal(id, &one->file->build_id)) {
			search_log_use_file(search->log, one->file->path);
			*out = one->file;
		} else {
			log_refusal(search->log, one, id);
			elf_file_close(one->file);
		}
	}
}

struct pidx_error *locate_shared_dwarf(struct finder *finder, const struct elf_file *dwarf,
				       const char *recorded, const char *path, struct build_id id,
				       struct elf_file **out, struct search_log *log)
{
	const struct binary shared = { .kind = BINARY_FILE, .path = path, .build_id = id };
	SCOPED(search_deinit)
	struct search search = { .finder = finder, .binary = &shared, .log = log };
	const char *root = finder->options->symfs;

	text_set(&search.path, "%.*s%s",
		 path[0] == '/' ? 0 : (int)(path_base(dwarf->path) - dwarf->path), dwarf->path,
		 path);
	TRY(text_check(&search.path));
	if (path[0] == '/' || (root && starts_with(dwarf->path, root)))
		TRY(search_origin(&search, LEAD_BUILD_ID, "%s",
				  search.path.bytes + (path[0] == '/' ? 0 : strlen(root))));
	else
		TRY(search_here(&search, search.path.bytes, LEAD_BUILD_ID));
	if (path[0] != '/' && recorded[0] == '/')
		TRY(search_origin(&search, LEAD_BUILD_ID, "%.*s%s",
				  (int)(path_base(recorded) - recorded), recorded, path));
	TRY(search_by_id(&search, &id));
	*out = NULL;
	take_shared_dwarf(&search, &id, out);
	if (!*out)
		TRY(search_widely(&search, &id));
	take_shared_dwarf(&search, &id, out);
	if (!*out)
		TRY(search_debuginfod(&search, &id, true));
	take_shared_dwarf(&search, &id, out);
	return NULL;
}
