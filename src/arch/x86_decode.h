/* x86's instructions, as Capstone decodes them. */
#pragma once

#include "arch/instruction.h"
#include "base/error.h"

/* One thread's. */
struct x86_decoder;

/* Capstone sets up tables of its own at its first use, so only one thread at a time may be here. */
MUST struct pidx_error *x86_decoder_create(const struct arch *arch, struct x86_decoder **out);
void x86_decoder_destroy(struct x86_decoder *decoder);
/* It is given zeroes, and leaves the size 0 if there is no instruction. */
void x86_decode(struct x86_decoder *decoder, struct cursor code, struct instruction *out);

/* The length of a register or memory operand, by its first two bytes. */
static inline size_t x86_operand_size(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6;
	bool has_sib = mode != 3 && (modrm & 7) == 4;
	bool absolute = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;

	return 1 + has_sib + (mode == 1) + (mode == 2 || absolute ? 4 : 0);
}
