/* Rules for 32-bit ARM code that has no DWARF. */
#pragma once

#include "symbols/elf_file.h"
#include "unwind/rule.h"

enum {
	ARM_SP = 13,
	ARM_LR = 14,
	ARM_PC = 15,
	ARM_REGISTERS = 16
};

/* A frame as the instructions that would leave it describe it: a moving sp, and words popped. */
struct arm_frame {
	uint8_t base; /* the register that sp was last set from */
	int32_t sp;   /* from the base */
	uint16_t popped;
	int32_t slots[ARM_REGISTERS]; /* from the base */
};

void arm_frame_pop(struct arm_frame *frame, uint32_t registers);
void arm_frame_rule(const struct arm_frame *frame, struct rule *rule);

/* From the .ARM.exidx table. It holds wherever the function makes a call. */
bool exidx_rule(const struct elf_file *file, uint64_t address, struct rule *rule);
/* From the Thumb code itself, which is followed from the address to a return. */
bool thumb_rule(const struct elf_file *file, uint64_t address, struct rule *rule);
