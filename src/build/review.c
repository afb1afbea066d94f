#include "build/review.h"

static struct pidx_error *gather_witness(const struct objects *objects,
					 const struct resolved *resolved,
					 const struct frame_table *table, uint32_t binary,
					 const struct object *object, struct witness *witness)
{
	const struct shared_set *dead_ends = &resolved->dead_ends;
	uint32_t count = table->firsts.at[binary + 1] - table->firsts.at[binary];

	*witness = (struct witness){ .file = object->files.runtime,
				     .symtab = &object->symtab,
				     .decoder_lock = &objects->finder->decoder_lock };
	TRY(vec_reserve(&witness->returns, count));
	TRY(vec_reserve(&witness->sampled, count));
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
				 const struct frame_table *table, uint32_t binary, bool *rejected)
{
	const struct object *object = &objects->list.at[binary].object;
	SCOPED(witness_deinit) struct witness witness = { 0 };

	*rejected = false;
	if (!object->files.best.file)
		return NULL;
	TRY(gather_witness(objects, resolved, table, binary, object, &witness));
	return objects_review(objects, binary, &witness, rejected);
}
