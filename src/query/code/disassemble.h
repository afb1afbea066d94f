/* Instructions as text, by Capstone, which is loaded only for this. */
#pragma once

#include "base/arena.h"
#include "index/reader.h"

typedef VEC(struct pidx_listed) listed_items;

/* Appends an item for each instruction. What Capstone cannot decode is given as bytes. */
MUST struct pidx_error *disassemble(const struct index_code *code, const uint8_t *bytes,
				    struct arena *arena, listed_items *out);
