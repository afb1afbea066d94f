#include "unwind/world.h"

struct pidx_error *unwind_world_init(struct unwind_world *world, const struct timeline *timeline,
				     struct objects *objects, const struct jit_code *jit)
{
	const struct recording *recording = timeline->binaries.recording;

	world->jit = jit;
	world->timeline = timeline;
	world->objects = objects;
	vec_each(function, &jit->functions)
		world->has_jit_code |= function->code.size > 0;
	pthread_mutex_init(&world->lock, NULL);
	TRY(rule_rows_init(&world->rows, events_have_user_stacks(&recording->events)
						 ? recording->sample_records
						 : 0));
	return vec_resize(&world->binaries, timeline->binaries.list.count);
}

void unwind_world_deinit(struct unwind_world *world)
{
	vec_each(binary, &world->binaries) {
		cfi_close(&binary->tables.cfi);
		go_table_deinit(&binary->tables.go);
	}
	vec_deinit(&world->binaries);
	rule_rows_deinit(&world->rows);
}

const struct mapping *unwind_world_mapping(const struct unwind_world *world,
					   const struct address_space *space, uint64_t address)
{
	const struct mapping *mapping =
		&world->timeline->mappings.at[timeline_mapping(space->mappings, address)];

	return mapping->executable ? mapping : NULL;
}

/* Go's .debug_frame only repeats a part of its own table, and is slow to unpack. */
static struct pidx_error *open_tables(const struct object *object, struct unwind_tables *tables)
{
	if (object->files.runtime)
		TRY(go_table_open(object->files.runtime, &tables->go));
	return cfi_open(object, tables->go.format == GO_NONE, &tables->cfi);
}

struct pidx_error *unwind_world_place(struct unwind_world *world, const struct address_space *space,
				      uint64_t address, struct code_place *place)
{
	const struct mapping *mapping = unwind_world_mapping(world, space, address);
	struct object *object;

	*place = (struct code_place){ .binary = mapping ? mapping->binary : 0 };
	enum binary_kind kind = world->timeline->binaries.list.at[place->binary].kind;
	if (!mapping || (kind != BINARY_FILE && kind != BINARY_VDSO))
		return NULL;
	TRY(objects_get(world->objects, place->binary, OBJECT_FOUND, &object));
	if (!object->log.source.size ||
	    !object_address(object, address - mapping->start + mapping->offset, &place->address))
		return NULL;

	struct world_binary *shared = &world->binaries.at[place->binary];
	place->object = object;
	place->tables = &shared->tables;
	if (shared->opened)
		return NULL;
	SCOPED_LOCK(&world->lock);
	struct pidx_error *error = shared->opened ? NULL : open_tables(object, &shared->tables);

	shared->opened = true;
	return error;
}

uint32_t unwind_world_jit_load(const struct unwind_world *world, const struct address_space *space,
			       uint64_t address)
{
	const struct range *range = world->has_jit_code ? ranges_find(space->code, address) : NULL;

	return range && world->jit->functions.at[range->value - 1].code.size ? range->value : 0;
}

struct code_span code_around(const struct code_place *place)
{
	const struct elf_file *file = place->object ? place->object->files.runtime : NULL;
	struct code_span code = { 0 };
	struct bytes bytes = { 0 };

	if (!file || !file->arch)
		return code;
	if (!place->object->segments.count)
		bytes = file->mapped.bytes;
	vec_each(segment, &place->object->segments)
		if (place->address - segment->address < segment->size &&
		    bytes_slice(file->mapped.bytes, segment->offset, segment->size, &bytes))
			code.address = segment->address;
	code.arch = file->arch;
	code.bytes = cursor_over(bytes, swaps_code(file->arch, elf_swaps(file)));
	return code;
}

struct cursor code_at(const struct code_place *place)
{
	struct code_span code = code_around(place);

	return code_bytes_at(&code, place->address);
}
