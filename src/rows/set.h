/* What the writers of one set of rows share. */
#pragma once

#include "base/text.h"
#include "rows/rows.h"

struct known_thread {
	struct index_thread key; /* the name is among `thread_names` */
	uint32_t number;
};

struct rows {
	struct rows_options options;
	struct item_set field_names;
	VEC(struct described_field {
		uint64_t name;
		enum field_coding coding;
		unsigned column;
	}) fields;
	uint32_t string_columns; /* a bit for each */
	VEC(struct row_set_heir) heirs;

	pthread_mutex_t lock; /* of what follows */
	struct row_set_summary summary;
	struct strings strings;
	VEC(struct index_event) events;
	VEC(struct index_block) blocks;
	VEC(struct index_thread) threads; /* that the origin lacks */
	struct strings thread_names;
	DICT(struct known_thread) known_threads;
	struct item_set values; /* of the fields that are strings */
	struct text note;
	struct value_store held;
};

/* From any thread. */
MUST struct pidx_error *rows_put(struct rows *rows, enum index_database database,
				 struct index_key key, struct bytes value);
