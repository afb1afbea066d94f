/* The files under the user's --symbol-path folders and archives, in whatever layout. */
#pragma once

#include "base/arena.h"
#include "base/parallel.h"
#include "base/vec.h"
#include "symbols/elf_file.h"
#include "symbols/search_log.h"

struct catalog_entry {
	struct place place;
	const char *name; /* its path; in a build-id cache, the path that it was recorded under */
	struct build_id build_id;
	bool surveyed, is_elf;
	bool named; /* an option gave this very file */
};

struct catalog {
	VEC(struct catalog_entry) entries;
	struct search_log folders; /* and archives: where more files may turn up */
	struct arena arena;
	pthread_mutex_t lock; /* build-ids are read when they are first asked for */
	int scratch_fd;	      /* the members of all archives, end to end; 0 if there is none */
	uint64_t scratch_size;
};

typedef VEC(const struct catalog_entry *) catalog_matches;

/* `catalog` starts as zeroes. */
MUST struct pidx_error *catalog_add(struct catalog *catalog, const char *path,
				    const char *scratch_beside);
void catalog_deinit(struct catalog *catalog);

/* The files with a build-id: among those whose path hints at it, or among all the others. */
MUST struct pidx_error *catalog_by_id(struct catalog *catalog, const struct build_id *id,
				      const char *base_name, bool hinted, catalog_matches *out);
/* The files of that base name which share the most trailing folders with the path. */
MUST struct pidx_error *catalog_by_name(const struct catalog *catalog, const char *path,
					catalog_matches *out);

/* For catalog.c: copies the regular files of an archive to the scratch file, and lists them. */
typedef struct pidx_error *archive_visitor(struct catalog *catalog, struct place member);
MUST struct pidx_error *archive_list(struct catalog *catalog, const char *path,
				     archive_visitor *visit);
