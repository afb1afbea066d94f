#include "branches/fields.h"

#include "branches/rows.h"
#include "query/model/frame_values.h"

/* A loader whose value is an expression in `entry`, which is the row's among `entries`. */
#define LOADER(name, start, entries, present, value)                                               \
	static struct pidx_error *name(__attribute__((unused)) const struct field *field,          \
				       const struct picked *picked,                                \
				       struct stored_values *restrict out)                         \
	{                                                                                          \
		start;                                                                             \
		for (size_t i = 0; i < picked->count; i++) {                                       \
			size_t row = picked->rows[i];                                              \
			uint32_t entry = (entries)[row];                                           \
			out->has[row] = (present);                                                 \
			out->at[row] = (value);                                                    \
		}                                                                                  \
		return NULL;                                                                       \
	}

#define PATH_LOADER(name, value)                                                                   \
	LOADER(name, const struct branch_store *store = picked->part->index->branches,             \
	       picked->branches, true, value)
#define SEQUENCE_LOADER(name, kind, present, value)                                                \
	LOADER(name, uint32_t entries[BLOCK_ROWS];                                                 \
	       TRY(branch_rows_entries(picked, kind, entries)), entries, present, value)

/* --show and --hide drop frames from stacks, and leave the ends of branches as they are. */
#define OF_FRAME(function, column)                                                                 \
	function(index_stored(field->scope->index), field->scope->plan,                            \
		 (uint32_t)branch_at(store, column, entry) + picked->part->firsts[ARRAY_FRAMES])

/* A branch recurs many times, so its names are looked up once. Any thread finds the same. */
#define NAME_ONCE(slot, name)                                                                      \
	({                                                                                         \
		_Atomic uint32_t *known = &store->names[slot][entry];                              \
		uint32_t plus_one = atomic_load_explicit(known, memory_order_relaxed);             \
		if (!plus_one)                                                                     \
			atomic_store_explicit(known, plus_one = (uint32_t)(name) + 1,              \
					      memory_order_relaxed);                               \
		plus_one - 1;                                                                      \
	})

#define END_LOADERS(end, END, slot)                                                                \
	PATH_LOADER(load_addr_##end, branch_at(store, BRANCH_##END, entry))                        \
	PATH_LOADER(load_dso_##end, NAME_ONCE(slot, OF_FRAME(frame_dso, BRANCH_##END##_FRAME)))    \
	PATH_LOADER(load_symbol_##end,                                                             \
		    NAME_ONCE((slot) + 1, OF_FRAME(frame_symbol, BRANCH_##END##_FRAME)))           \
	PATH_LOADER(load_line_##end, OF_FRAME(frame_line, BRANCH_##END##_FRAME))

END_LOADERS(from, FROM, 0)
END_LOADERS(to, TO, 2)
SEQUENCE_LOADER(load_mispredict, SEQUENCE_OUTCOMES, !(entry & OUTCOME_PREDICTION_UNKNOWN),
		!!(entry & OUTCOME_MISPREDICTED))
SEQUENCE_LOADER(load_in_transaction, SEQUENCE_OUTCOMES, true, !!(entry & OUTCOME_IN_TRANSACTION))
SEQUENCE_LOADER(load_abort, SEQUENCE_OUTCOMES, true, !!(entry & OUTCOME_ABORT))
SEQUENCE_LOADER(load_cycles, SEQUENCE_CYCLES, entry != 0, entry)

#define OF_PLACES                                                                                  \
	(INDEX_NEEDS(FRAMES) | INDEX_NEEDS(FUNCTIONS) | INDEX_NEEDS(BINARIES) |                    \
	 INDEX_NEEDS(SOURCES))

const struct field_kind branch_field_kinds[] = {
	{ "addr_from", "Source Address", PIDX_TYPE_ADDRESS, .load = load_addr_from },
	{ "addr_to", "Target Address", PIDX_TYPE_ADDRESS, .load = load_addr_to },
	{ "dso_from", "Source Shared Object", PIDX_TYPE_STRING, OF_PLACES, .load = load_dso_from,
	  .spell = field_spell_string },
	{ "dso_to", "Target Shared Object", PIDX_TYPE_STRING, OF_PLACES, .load = load_dso_to,
	  .spell = field_spell_string },
	{ "symbol_from", "Source Symbol", PIDX_TYPE_STRING, OF_PLACES, .load = load_symbol_from,
	  .spell = field_spell_string },
	{ "symbol_to", "Target Symbol", PIDX_TYPE_STRING, OF_PLACES, .load = load_symbol_to,
	  .spell = field_spell_string },
	{ "srcline_from", "From Source:Line", PIDX_TYPE_STRING, OF_PLACES, .load = load_line_from,
	  .spell = field_spell_line, .names_files = true },
	{ "srcline_to", "To Source:Line", PIDX_TYPE_STRING, OF_PLACES, .load = load_line_to,
	  .spell = field_spell_line, .names_files = true },
	{ "mispredict", "Mispredicted", PIDX_TYPE_UNSIGNED, .load = load_mispredict },
	{ "cycles", "Block Cycles", PIDX_TYPE_UNSIGNED, .load = load_cycles },
	{ "in_tx", "In Transaction", PIDX_TYPE_UNSIGNED, .load = load_in_transaction },
	{ "abort", "Transaction Abort", PIDX_TYPE_UNSIGNED, .load = load_abort },
	{ 0 }
};
