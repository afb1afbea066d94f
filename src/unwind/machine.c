#include "unwind/machine.h"

#include <dwarf.h>

enum {
	MOST_OPERANDS = 32,
	MOST_OPERATIONS_RUN = 1000,
	MOST_PREFETCHED = 16384,
	REST_OF_SAMPLE = 4096, /* bytes, at most */
	CACHE_LINE = 64
};

bool machine_load(struct machine *machine, const struct arch *arch, const struct attr *attr,
		  const struct sample *sample)
{
	const struct registers *recorded = &sample->user_registers;
	uint64_t mask = arch->word_size == 8 ? UINT64_MAX : UINT32_MAX;

	/* Each frame's place depends on the last, so fetching them on demand would wait for each.
	 */
	for (size_t at = 0; at < sample->stack.size && at < MOST_PREFETCHED; at += CACHE_LINE)
		__builtin_prefetch(sample->stack.data + at, 0, 0);
	machine->arch = arch;
	machine->known = machine->pc = 0;
	machine->address_mask = mask;
	machine->stack = sample->stack;
	machine->stack_ends = sample->stack.size < attr->sample_stack_user &&
			      sample->stack.size < LARGEST_STACK_COPY - REST_OF_SAMPLE;
	machine->swap = recorded->values.swap;
	for (unsigned i = 0; i < arch->register_count; i++) {
		uint64_t value = 0;

		machine->known |=
			(uint64_t)registers_get(recorded, (unsigned)arch->perf_registers[i], &value)
			<< i;
		machine->registers[i] = value & mask;
	}
	bool has_pc = (arch->perf_pc_in_wider_kernel &&
		       registers_get(recorded, arch->perf_pc_in_wider_kernel, &machine->pc)) ||
		      registers_get(recorded, arch->perf_pc, &machine->pc);

	machine->pc &= mask;
	return has_pc && machine_register(machine, (unsigned)arch->sp, &machine->stack_start);
}

struct operands {
	uint64_t values[MOST_OPERANDS];
	size_t count;
	bool broken;
};

static void push(struct operands *operands, uint64_t value)
{
	operands->broken |= operands->count == MOST_OPERANDS;
	if (!operands->broken)
		operands->values[operands->count++] = value;
}

static uint64_t peek(struct operands *operands, uint64_t depth)
{
	operands->broken |= depth >= operands->count;
	return operands->broken ? 0 : operands->values[operands->count - 1 - depth];
}

static uint64_t pop(struct operands *operands)
{
	uint64_t value = peek(operands, 0);

	operands->count -= !operands->broken;
	return value;
}

static bool combine(uint8_t atom, uint64_t a, uint64_t b, unsigned bits, uint64_t *result)
{
	int64_t signed_a = (int64_t)sign_extend(a, bits), signed_b = (int64_t)sign_extend(b, bits);
	const struct {
		uint8_t atom;
		uint64_t result;
	} results[] = {
		{ DW_OP_plus, a + b },
		{ DW_OP_minus, a - b },
		{ DW_OP_and, a & b },
		{ DW_OP_or, a | b },
		{ DW_OP_xor, a ^ b },
		{ DW_OP_mul, a * b },
		{ DW_OP_shl, b < 64 ? a << b : 0 },
		{ DW_OP_shr, b < 64 ? a >> b : 0 },
		{ DW_OP_shra, (uint64_t)(signed_a >> (b < 63 ? b : 63)) },
		{ DW_OP_eq, signed_a == signed_b },
		{ DW_OP_ne, signed_a != signed_b },
		{ DW_OP_lt, signed_a < signed_b },
		{ DW_OP_le, signed_a <= signed_b },
		{ DW_OP_gt, signed_a > signed_b },
		{ DW_OP_ge, signed_a >= signed_b },
	};

	for (size_t i = 0; i < COUNT_OF(results); i++) {
		*result = results[i].result;
		if (results[i].atom == atom)
			return true;
	}
	return false;
}

/* PLT stubs are described in terms of the program counter, which x86 numbers after the registers.
 */
static void push_register(const struct machine *machine, struct operands *operands, uint64_t column,
			  uint64_t offset)
{
	int slot = machine_slot(machine->arch, column);
	uint64_t value = machine->pc;

	if (slot != NO_REGISTER)
		operands->broken |= !machine_register(machine, (unsigned)slot, &value);
	else
		operands->broken |= machine->arch->link != NO_REGISTER ||
				    column != machine->arch->register_count;
	push(operands, value + offset);
}

static uint64_t read_constant(struct cursor *c, uint8_t atom)
{
	/* They come in pairs, unsigned and then signed: of 1, 2, 4 and 8 bytes, and as LEB128. */
	unsigned size = 1U << (atom - DW_OP_const1u) / 2;
	bool is_signed = (atom - DW_OP_const1u) % 2;

	if (atom >= DW_OP_constu)
		return cursor_leb128(c, is_signed);
	uint64_t value = cursor_uint(c, size);

	return is_signed ? sign_extend(value, 8 * size) : value;
}

/* All operations that neither read memory nor jump. */
static void compute(const struct machine *machine, uint8_t atom, struct cursor *c,
		    struct operands *operands)
{
	uint64_t top, below;

	if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
		push(operands, atom - DW_OP_lit0);
	} else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
		push(operands, read_constant(c, atom));
	} else if ((atom >= DW_OP_breg0 && atom <= DW_OP_breg31) || atom == DW_OP_bregx) {
		uint64_t column =
			atom == DW_OP_bregx ? cursor_uleb128(c) : (uint64_t)atom - DW_OP_breg0;

		push_register(machine, operands, column, cursor_leb128(c, true));
	} else if (atom == DW_OP_dup || atom == DW_OP_over || atom == DW_OP_pick) {
		push(operands,
		     peek(operands, atom == DW_OP_pick ? cursor_u8(c) : atom == DW_OP_over));
	} else if (atom == DW_OP_drop) {
		pop(operands);
	} else if (atom == DW_OP_plus_uconst) {
		push(operands, pop(operands) + cursor_uleb128(c));
	} else if (atom == DW_OP_neg || atom == DW_OP_not) {
		push(operands, ~pop(operands) + (atom == DW_OP_neg));
	} else if (atom != DW_OP_nop) {
		top = pop(operands);
		below = pop(operands);
		if (atom == DW_OP_swap)
			push(operands, top);
		else
			operands->broken |= !combine(atom, below & machine->address_mask,
						     top & machine->address_mask,
						     8U * machine->arch->word_size, &below);
		push(operands, below);
	}
}

static void jump(struct bytes expression, struct cursor *c, bool taken)
{
	uint64_t distance = sign_extend(cursor_u16(c), 16);
	uint64_t target = expression.size - c->left + distance;

	if (taken && !c->overrun) {
		*c = cursor_over(expression, c->swap);
		cursor_take(c, target);
	}
}

enum evaluation machine_evaluate(const struct machine *machine, struct bytes expression,
				 uint64_t cfa, uint64_t *value)
{
	struct cursor c = cursor_over(expression, machine->swap);
	struct operands operands;

	operands.count = operands.broken = 0;
	push(&operands, cfa);
	for (size_t run = 0; c.left && !operands.broken; run++) {
		uint8_t atom = cursor_u8(&c);

		if (run == MOST_OPERATIONS_RUN)
			return NOT_EVALUABLE;
		if (atom == DW_OP_skip || atom == DW_OP_bra)
			jump(expression, &c, atom == DW_OP_skip || pop(&operands));
		else if (atom != DW_OP_deref)
			compute(machine, atom, &c, &operands);
		else if (machine_read(machine, pop(&operands), value))
			push(&operands, *value);
		else
			return BEYOND_STACK;
	}
	*value = pop(&operands) & machine->address_mask;
	return operands.broken || c.overrun ? NOT_EVALUABLE : EVALUATED;
}
