/* The code of an ELF file, whatever that file holds, and a recording of samples all over it. */
#pragma once

#include "harness.h"
#include "symbols/elf_file.h"

enum {
	SAMPLES = 64
};

struct code {
	struct elf_file *file; /* NULL if the input is not an ELF file */
	uint64_t offset, address, size;
	const struct arch *arch;
	bool big_endian;
};

struct code code_open(const uint8_t *data, size_t size);
void code_close(struct code *code);
/* Saves the file under `root`, and writes `sampled.data`. */
void code_record(const struct code *code, bool with_stacks);

/* Spread evenly over the code, for `i` below SAMPLES. */
static inline uint64_t code_address(const struct code *code, unsigned i)
{
	return (uint32_t)code->address + (uint64_t)(uint32_t)code->size * i / SAMPLES;
}
