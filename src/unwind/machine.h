/* The registers of one frame, and the recorded bytes of the stack, which are read in place. */
#pragma once

#include "perfdata/sample.h"
#include "unwind/rule.h"

/* In bytes. A record holds the rest of the sample too, so the kernel may copy somewhat less. */
enum {
	LARGEST_STACK_COPY = 65528
};

struct machine {
	const struct arch *arch;
	uint64_t registers[ARCH_REGISTERS];
	uint64_t known; /* a bit for each register */
	uint64_t pc;
	uint64_t address_mask;
	uint64_t stack_start;
	struct bytes stack;
	bool stack_ends; /* the kernel had no more of it to copy */
	bool swap;
};

/* False if the sample lacks the program counter or the stack pointer. */
bool machine_load(struct machine *machine, const struct arch *arch, const struct attr *attr,
		  const struct sample *sample);

static inline bool machine_register(const struct machine *machine, unsigned number, uint64_t *value)
{
	*value = machine->registers[number];
	return machine->known >> number & 1;
}

static inline bool machine_read(const struct machine *machine, uint64_t address, uint64_t *value)
{
	uint64_t offset = (address & machine->address_mask) - machine->stack_start;
	size_t size = machine->arch->word_size;

	if (offset >= machine->stack.size || size > machine->stack.size - offset)
		return false;
	*value = size == 8 ? load_u64(machine->stack.data + offset, machine->swap)
			   : load_u32(machine->stack.data + offset, machine->swap);
	return true;
}

/* The place of a DWARF register among the machine's, or NO_REGISTER. */
static inline int machine_slot(const struct arch *arch, uint64_t column)
{
	if (arch->link != NO_REGISTER && column == arch->link_column)
		return arch->link;
	return column < arch->register_count && column < 32 ? (int)column : NO_REGISTER;
}

enum evaluation {
	EVALUATED,
	BEYOND_STACK,
	NOT_EVALUABLE
};

/* Runs a DWARF expression, with the CFA as its first operand. */
enum evaluation machine_evaluate(const struct machine *machine, struct bytes expression,
				 uint64_t cfa, uint64_t *value);
