#include "build/review.h"

static struct pidx_error *gather_witness(const struct objects *objects,
					 const struct resolved *resolved,
					 const struct frame_table *table, uint32_t binary,
					 const struct object *object, struct witness *witness)
{
	const struct shared_set *dead_ends = &resolved->dead_ends;

	*witness = (struct witness){ .file = object->files.runtime,
				     .symtab = &object->symtab,
				     .decoder_lock = &objects->finder->decoder_lock };
	for (uint32_t i = table->firsts.at[binary]; i < table->firsts.at[binary + 1]; i++) {
		const struct index_frame *frame = &table->frames.at[i];
		uint64_t back = frame->flags & FRAME_RETURN, address;
		vec_u64 *list = back ? &witness->returns : &witness->sampled;

		TRY(vec_push(list, object_address(object, frame->offset - back, &address)
					   ? address + back
					   : WITNESS_NOWHERE));
	}
	for (uint32_t i = 1; i < shared_set_count(dead_ends); i++)
		witness->dead_ends += shared_set_key(dead_ends, i)->first == binary;
	return NULL;
}

struct pidx_error *review_binary(struct objects *objects, const struct resolved *resolved,
				 const struct frame_table *table, uint32_t binary,
				 struct object **out)
{
	bool unwound = objects_was_used(objects, binary), rejected = true;

	while (rejected) {
		SCOPED(witness_deinit) struct witness witness = { 0 };

		TRY(objects_get(objects, binary, OBJECT_NAMED, out));
		if (!(*out)->files.best.file)
			return NULL;
		TRY(gather_witness(objects, resolved, table, binary, *out, &witness));
		TRY(objects_review(objects, binary, &witness, &rejected));
		if (rejected && unwound) {
			*out = NULL;
			return NULL;
		}
		if (rejected)
			objects_unload(objects, binary);
	}
	return NULL;
}
