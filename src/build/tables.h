/* The state of one build, and the steps that make the index's tables from what was resolved. */
#pragma once

#include "build/resolve.h"
#include "symbols/jit.h"
#include "symbols/lines.h"
#include "symbols/objects.h"

/* What is known of a frame beyond what is stored. */
struct frame_facts {
	const char *symbol;	    /* NULL if it has no name */
	const struct symbol *entry; /* NULL for code that a jitdump or a perf map names */
	uint64_t symbol_end;
	const struct line_query *source; /* NULL without debug information */
	uint64_t named_at; /* the address in its file that it goes by; 0 if that is unknown */
	uint64_t samples;  /* as a leaf */
	uint32_t code_load;
	bool in_doubt; /* its name lists several candidates */
};

struct source_entry {
	struct index_source key;
};

struct build {
	const struct pidx_build_options *options;
	const char *path; /* of the recording */
	unsigned jobs;
	struct text output;
	struct adjustments adjustments;
	struct finder finder;
	struct recording recording;
	struct jit_code jit;
	struct timeline timeline;
	struct objects objects;
	struct unwind_world world;
	struct sources *sources; /* NULL with --no-lines */
	struct index_writer *writer;
	struct field_plan fields;
	struct resolved resolved;
	_Atomic bool unwound_wrongly; /* by a file that the samples then ruled out */

	struct strings strings, warnings;
	struct index_summary summary;
	VEC(struct index_frame) frames;
	VEC(struct frame_facts) frame_facts;
	vec_u32 frame_numbers; /* the stored number for each that was handed out while resolving */
	vec_u32 first_frames;  /* of each binary, and then the count of frames */
	VEC(struct index_function) functions;
	DICT(struct source_entry) places; /* the first is none */
};

/* Whether its files give names, to frames or to variables. */
static inline bool build_uses_binary(const struct build *build, uint32_t binary)
{
	return build->first_frames.at[binary] < build->first_frames.at[binary + 1] ||
	       variables_were_read(&build->fields.variables, binary);
}

/* Puts the frames in their stored order. */
MUST struct pidx_error *naming_sort_frames(struct build *build);
/* Gets a binary's files, once the samples agree with them, or else sets `unwound_wrongly`. */
MUST struct pidx_error *review_binary(struct build *build, uint32_t binary, struct object **out);
MUST struct pidx_error *jit_name_frames(struct build *build, uint32_t binary,
					struct object *object);
MUST struct pidx_error *naming_find_symbols(struct build *build);
MUST struct pidx_error *sources_create(struct build *build, struct sources **out);
void sources_destroy(struct sources *sources);
/* For each binary, once its frames are named. */
MUST struct pidx_error *sources_prepare(struct sources *sources, unsigned worker, uint32_t binary,
					struct object *object);
/* Sets the frames' `source`, which lives until sources_destroy. */
MUST struct pidx_error *sources_find(struct sources *sources);
/* Makes the functions, and points the frames at them. */
MUST struct pidx_error *functions_make(struct build *build);
/* A step of that. */
MUST struct pidx_error *functions_demangle(struct build *build);
/* Writes all arrays but the strings and those of health. */
MUST struct pidx_error *tables_write(struct build *build);
/* Writes the stacks and their paths, and frees them. It needs only the order of the frames. */
MUST struct pidx_error *paths_write(struct build *build);
MUST struct pidx_error *code_write(struct build *build);
MUST struct pidx_error *source_files_write(struct build *build);
MUST struct pidx_error *awaited_write(struct build *build);
/* Writes what is unnamed, unverified or lost. What matters most goes into the warnings. */
MUST struct pidx_error *health_write(struct build *build);
/* Once the index is in place, since they refer to it. */
void health_warn(const struct build *build);
