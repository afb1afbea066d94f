/* Naming the frames of code that a JIT compiler made. */
#pragma once

#include "build/frame_table.h"
#include "build/inputs.h"

typedef DICT(struct used_map { const struct jit_file *key; }) used_maps;

/* Of one binary, those that have no name yet. Adds the maps that have given names to `used`. */
MUST struct pidx_error *jit_name_frames(const struct inputs *inputs, struct frame_table *table,
					uint32_t first, uint32_t end, struct arena *names,
					used_maps *used);
/* Adds those and the process's own files to the log of the binary. */
MUST struct pidx_error *jit_log_files(const struct inputs *inputs, uint32_t binary,
				      used_maps *used);

static inline MUST struct pidx_error *used_maps_add(used_maps *used, const struct jit_file *file)
{
	struct used_map *entry;

	return dict_get(used, &file, &entry);
}
