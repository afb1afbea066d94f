/* What the reader of stored fields keeps for an open index. */
#pragma once

#include "base/slab.h"
#include "index/fields.h"
#include "index/payload_fields.h"

/* A column of one part that holds values of a field. */
struct field_source {
	const struct index_part *part;
	enum field_coding coding;
	uint32_t column;
	unsigned low_bits;
	struct payload_field in_payload;
	bool is_inherited; /* the column is of the samples that the part's rows name */
	bool *of_event;	   /* by the events of the whole */
	struct field_source *next;
};

struct field_sources {
	struct field_source *first;
	struct stored_field as[STORED_TYPES];
};

struct field_tables {
	struct arena arena; /* of the schema */
	struct item_set names;
	VEC(struct field_sources *) by_name;
	VEC(struct stored_field) schema;

	pthread_mutex_t lock; /* of what follows */
	struct slots slots;
	struct arena texts;
	struct slab strings; /* of pointers */

	pthread_mutex_t printing_lock;	      /* of what follows */
	DICT(struct printed_payload) printed; /* the payloads whose texts are among the strings */
	VEC(struct payload_printer *) idle_printers;
};

enum stored_type coding_type(enum field_coding coding);

/* A checked value of the database `fields`, decoded. Without one, `found` is false. */
struct field_value {
	bool found;
	struct item_list items;
	struct column columns[MOST_VALUE_COLUMNS];
};

MUST struct pidx_error *field_value_get(struct pidx_index *part, struct index_key key,
					size_t column_count, struct field_value *out);
/* Replaces each of a column's numbers by that of the string which it stands for. */
MUST struct pidx_error *field_strings_number(struct pidx_index *index,
					     const struct field_source *source,
					     struct column_values *values);
/* Gives each of some strings its number. */
MUST struct pidx_error *field_strings_add(struct pidx_index *index, const struct bytes *items,
					  size_t count, uint64_t *numbers);
/* The same for the texts of a part's payloads. */
MUST struct pidx_error *payload_texts_number(struct pidx_index *index,
					     const struct index_part *part,
					     const struct bytes *payloads, size_t count,
					     uint64_t *numbers);
