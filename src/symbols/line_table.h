/*
 * A unit's table of lines, read one sequence at a time. libdw sorts the rows of all sequences into
 * one list, in which those of discarded and folded functions fall among the others.
 */
#pragma once

#include "base/arena.h"
#include "symbols/debug_info.h"

struct line_file {
	const char *name;
	uint64_t folder;
	const uint8_t *md5;	     /* NULL if the compiler gave none */
	const char *path, *md5_text; /* once line_table_file has made them */
};

struct line_row {
	uint64_t address, file;
	uint32_t line;
};

/* Zeroes make an empty one. */
struct line_table {
	const struct debug_unit *unit;
	struct debug_encoding encoding;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *operand_counts;
	struct cursor lists; /* of folders and files, until they are needed */
	VEC(const char *) folders;
	VEC(struct line_file) files;

	/* For line_table_skip. Each step waits for a size, and finds it sooner in a plain array. */
	VEC(struct short_instruction) opcodes;
	uint8_t sizes[UINT8_MAX + 1];

	struct cursor program;
	struct line_row state;
	bool in_sequence, lacked_memory;

	/* After line_table_next, `row` holds up to `end`, and `first` began its sequence. */
	struct line_row row, first;
	uint64_t end;
	struct line_row pending;
};

/* `table` starts as zeroes, or was opened before. It is empty if the unit has no sound one. */
void line_table_open(const struct debug_unit *unit, struct line_table *table);
void line_table_deinit(struct line_table *table);
/* Steps through the rows that cover code which the linker kept. */
bool line_table_next(struct line_table *table);
/* After line_table_next: passes quickly over rows that lie between `end` and the address. */
MUST struct pidx_error *line_table_skip(struct line_table *table, uint64_t address);
/* Sets *out to NULL if there is no such file. It is valid until the table is used again. */
MUST struct pidx_error *line_table_file(struct line_table *table, uint64_t number,
					struct arena *arena, const struct line_file **out);
