#include "unwind/cfi_rule.h"

#include "unwind/machine.h"

#include <dwarf.h>

enum {
	MOST_REMEMBERED = 16,
	RETURN_SLOT = ARCH_REGISTERS, /* for a return column that is no register */
	IGNORED_SLOT,
	SLOTS,
	PRIMARY_BITS = 0xc0,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c
};

struct state {
	struct recovery cfa, slots[SLOTS];
};

struct program {
	const struct arch *arch;
	const struct cfi_section *section;
	const struct cie *cie;
	struct cursor c;
	uint64_t location;
	struct state now, initial, *remembered;
	size_t depth;
};

static const struct recovery undefined = { .kind = RECOVER_UNDEFINED };

static size_t slot_of(const struct program *program, uint64_t column)
{
	int slot = machine_slot(program->arch, column);

	if (slot != NO_REGISTER)
		return (size_t)slot;
	return column == program->cie->return_column ? RETURN_SLOT : IGNORED_SLOT;
}

static uint64_t read_unsigned(struct program *program)
{
	return cursor_uleb128(&program->c);
}

static uint64_t read_factored(struct program *program, bool is_signed)
{
	return cursor_leb128(&program->c, is_signed) * program->cie->data_alignment;
}

static struct recovery with_offset(struct recovery recovery, uint64_t offset)
{
	recovery.offset = (int32_t)offset;
	return (int64_t)offset == recovery.offset && recovery.kind < RECOVER_AT_EXPRESSION
		       ? recovery
		       : undefined;
}

static struct recovery from_column(const struct arch *arch, uint64_t column)
{
	int slot = machine_slot(arch, column);

	return slot == NO_REGISTER ? undefined : from_register(slot, 0);
}

static struct recovery read_expression(struct program *program, enum recovery_kind kind)
{
	struct bytes bytes = cursor_bytes(&program->c, read_unsigned(program));
	struct recovery recovery = { .kind = kind, .offset = (int32_t)bytes.size };

	recovery.expression = bytes.data;
	return bytes.size <= INT32_MAX ? recovery : undefined;
}

/* The instructions that begin with the number of the register that they describe. */
static struct recovery read_recovery(struct program *program, uint8_t opcode, size_t slot)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		return with_offset(from_stack(0),
				   read_factored(program, opcode == DW_CFA_offset_extended_sf));
	case DW_CFA_GNU_negative_offset_extended:
		return with_offset(from_stack(0), -read_factored(program, false));
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		return with_offset((struct recovery){ .kind = RECOVER_CFA },
				   read_factored(program, opcode == DW_CFA_val_offset_sf));
	case DW_CFA_register:
		return from_column(program->arch, read_unsigned(program));
	case DW_CFA_expression:
		return read_expression(program, RECOVER_AT_EXPRESSION);
	case DW_CFA_val_expression:
		return read_expression(program, RECOVER_EXPRESSION);
	case DW_CFA_restore_extended:
		return program->initial.slots[slot];
	case DW_CFA_same_value:
		return (struct recovery){ .kind = RECOVER_SAME };
	case DW_CFA_undefined:
		return undefined;
	default:
		program->c.overrun = true;
		return undefined;
	}
}

static void describe(struct program *program, uint8_t opcode, uint64_t column)
{
	size_t slot = slot_of(program, column);

	program->now.slots[slot] = read_recovery(program, opcode, slot);
}

static void define_cfa(struct program *program, uint8_t opcode)
{
	struct recovery *cfa = &program->now.cfa;
	uint64_t offset = (uint64_t)(int64_t)cfa->offset;

	if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf)
		*cfa = from_column(program->arch, read_unsigned(program));
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		offset = read_unsigned(program);
	else if (opcode != DW_CFA_def_cfa_register)
		offset = read_factored(program, true);
	*cfa = with_offset(*cfa, offset);
}

static void run_extended(struct program *program, uint8_t opcode)
{
	switch (opcode) {
	case DW_CFA_set_loc:
		program->location =
			cfi_read_address(program->section, &program->c, program->cie->encoding);
		break;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		program->location +=
			cursor_uint(&program->c, 1U << (opcode - DW_CFA_advance_loc1)) *
			program->cie->code_alignment;
		break;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		define_cfa(program, opcode);
		break;
	case DW_CFA_def_cfa_expression:
		program->now.cfa = read_expression(program, RECOVER_EXPRESSION);
		break;
	case DW_CFA_remember_state:
		program->c.overrun |= program->depth == MOST_REMEMBERED;
		if (!program->c.overrun)
			program->remembered[program->depth++] = program->now;
		break;
	case DW_CFA_restore_state:
		program->c.overrun |= !program->depth;
		if (!program->c.overrun)
			program->now = program->remembered[--program->depth];
		break;
	case DW_CFA_GNU_args_size:
		read_unsigned(program);
		break;
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state: /* signatures are taken off whatever CFI says */
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
		break;
	default:
		describe(program, opcode, read_unsigned(program));
	}
}

/* Stops at the first row beyond the address. */
static bool run(struct program *program, struct bytes instructions, uint64_t address,
		struct address_range *row)
{
	program->c = cursor_over(instructions, program->section->swap);
	while (program->c.left && !program->c.overrun && program->location <= address) {
		uint8_t opcode = cursor_u8(&program->c), operand = opcode & ~PRIMARY_BITS;

		if ((opcode & PRIMARY_BITS) == DW_CFA_advance_loc)
			program->location += operand * program->cie->code_alignment;
		else if ((opcode & PRIMARY_BITS) == DW_CFA_offset)
			describe(program, DW_CFA_offset_extended, operand);
		else if ((opcode & PRIMARY_BITS) == DW_CFA_restore)
			describe(program, DW_CFA_restore_extended, operand);
		else
			run_extended(program, opcode);
		if (program->location <= address && program->location > row->start)
			row->start = program->location;
	}
	if (program->location > address && program->location < row->end)
		row->end = program->location;
	return !program->c.overrun;
}

static void add_registers(const struct arch *arch, const struct state *state, struct rule *rule)
{
	for (int slot = 0; slot < arch->register_count; slot++) {
		struct recovery recovery = state->slots[slot];

		/* The stack pointer follows from the CFA. */
		if (recovery.kind == RECOVER_SAME || recovery.kind == RECOVER_UNDEFINED ||
		    (slot == arch->sp &&
		     (recovery.kind == RECOVER_CFA || (arch->cfa_above_sp && !rule->signal))))
			continue;
		rule_add(rule, arch, slot, recovery);
	}
}

bool cfi_rule(const struct arch *arch, const struct cfi_section *section, const struct fde *fde,
	      uint64_t address, struct rule *rule, struct address_range *row)
{
	struct state remembered[MOST_REMEMBERED];
	struct program program = { .arch = arch,
				   .section = section,
				   .cie = &fde->cie,
				   .location = fde->start,
				   .remembered = remembered };

	*row = (struct address_range){ fde->start, fde->start + fde->size };
	if (!run(&program, fde->cie.instructions, address, row))
		return false;
	program.initial = program.now;
	if (!run(&program, fde->instructions, address, row) || program.now.cfa.kind == RECOVER_SAME)
		return false;
	*rule = (struct rule){
		.kind = RULE_EXACT,
		.signal = fde->cie.signal,
		.cfa = program.now.cfa,
		.return_address = program.now.slots[slot_of(&program, fde->cie.return_column)],
	};
	if (rule->return_address.kind == RECOVER_SAME)
		rule->return_address = from_column(arch, fde->cie.return_column);
	add_registers(arch, &program.now, rule);
	return true;
}
