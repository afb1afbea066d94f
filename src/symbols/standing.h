/* Ranking the candidates by what ties them to a mapping: build-id, inode, segments and times. */
#pragma once

#include "symbols/candidate.h"
#include "symbols/finder.h"

/* A file that the samples have ruled out. */
struct rejection {
	uint64_t stamp;
	struct build_id build_id;
	const char *reason;
};

typedef VEC(struct rejection) rejections;

/* Sets each candidate's standing. Returns the best, or NULL if all are refused. */
struct candidate *standing_rank(const struct finder *finder, const struct binary *binary,
				const rejections *rejected, candidates *all);
/* Whether the candidate is the inode that was mapped. */
bool is_mapped_inode(const struct binary *binary, const struct elf_file *file);
/* Whether a file can describe the code of the one that ran: it is that build, or its debug file. */
bool is_same_build(const struct elf_file *ran, const struct elf_file *file);
