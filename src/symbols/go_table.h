/*
 * Go's own table of functions (the pclntab) of Go 1.16 and later. The runtime needs it, so
 * stripping leaves it. Addresses are the file's own. An open table is only read, so threads can
 * share it.
 */
#pragma once

#include "base/sort.h"
#include "symbols/elf_file.h"

/* By the first release that wrote it. */
enum go_format {
	GO_NONE,
	GO_1_16,
	GO_1_18, /* addresses became 32-bit offsets */
	GO_1_20, /* functions gained their first line */
};

/* Zeroes make one without functions. It borrows from its file. */
struct go_table {
	enum go_format format;
	const struct elf_file *file;
	uint64_t address; /* of its header */
	uint32_t function_count;
	uint8_t instruction_unit;
	struct bytes names, unit_files, file_names, pc_values, functions;
	uint64_t text, function_data; /* what the offsets count from, since Go 1.18 */
	uint64_t
		text_sections; /* where they are listed. A linker may cut large code into several */
	uint32_t text_section_count;
	vec_keyed relocated; /* pointers that the loader fills in, by their address */
};

enum go_function_flag {
	GO_TOP_FRAME = 1, /* nothing called it: a stack ends here */
	GO_WRITES_SP = 2, /* it switches stacks, so its frame size does not lead to its caller */
};

/* The strings live as long as the file. */
struct go_function {
	uint64_t start, end;
	const char *name;
	uint8_t flags;

	uint32_t frame_sizes, files, lines; /* in pc_values */
	uint32_t first_file;		    /* in unit_files */
	uint32_t pc_data_count, data_count;
	struct cursor tail; /* those two arrays */
};

/* Where an instruction comes from. */
struct go_position {
	const char *file; /* NULL if unknown */
	uint32_t line;
	int32_t call; /* the number of the inlined call that holds it, or -1. Callers have lower
			 ones */
	const char *callee; /* of that call; NULL if unknown */
	uint64_t call_site; /* an address whose position is that of the call */
};

/* By its sections and notes. */
bool go_is_program(const struct elf_file *file);
/* Leaves the table empty if the file has none, which takes no search unless it is a Go program. */
MUST struct pidx_error *go_table_open(const struct elf_file *file, struct go_table *table);
void go_table_deinit(struct go_table *table);

/* Functions are numbered by address. Both fail where the table is damaged. */
bool go_function_numbered(const struct go_table *table, uint32_t number,
			  struct go_function *function);
bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *function);

/*
 * How far the stack pointer is below its value at the function's entry, when the instruction at the
 * address is about to run. On x86 the return address lies that far above the stack pointer.
 */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   uint64_t address, uint32_t *size_bytes);
struct go_position go_position_at(const struct go_table *table, const struct go_function *function,
				  uint64_t address);
