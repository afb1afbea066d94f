/* Holding each binary's files against the addresses that the samples have in it. */
#include "build/tables.h"

static struct pidx_error *gather_witness(const struct build *build, uint32_t binary,
					 const struct object *object, struct witness *witness)
{
	const struct shared_set *dead_ends = &build->resolved.dead_ends;

	*witness = (struct witness){ .file = object->files.runtime,
				     .symtab = &object->symtab,
				     .decoder_lock = &build->objects.finder->decoder_lock };
	for (uint32_t i = build->first_frames.at[binary]; i < build->first_frames.at[binary + 1];
	     i++) {
		const struct index_frame *frame = &build->frames.at[i];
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

struct pidx_error *review_binary(struct build *build, uint32_t binary, struct object **out)
{
	bool unwound = objects_is_loaded(&build->objects, binary), rejected = true;

	while (rejected) {
		SCOPED(witness_deinit) struct witness witness = { 0 };

		TRY(objects_get(&build->objects, binary, OBJECT_NAMED, out));
		if (!(*out)->files.best.file)
			return NULL;
		TRY(gather_witness(build, binary, *out, &witness));
		TRY(objects_review(&build->objects, binary, &witness, &rejected));
		if (rejected && unwound) {
			build->unwound_wrongly = true;
			return NULL;
		}
		if (rejected)
			objects_unload(&build->objects, binary);
	}
	return NULL;
}
