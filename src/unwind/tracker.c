#include "unwind/tracker.h"

static const struct value unknown = { ORIGIN_UNKNOWN, 0 };
/* What a call leaves in the link register. Where this is stored, no return address is left. */
static const struct value lost_link = { ORIGIN_UNKNOWN, 1 };
static const struct recovery undefined = { .kind = RECOVER_UNDEFINED };

/* No frame is larger, and no difference of two offsets overflows. */
enum {
	LARGEST_OFFSET = 1 << 29
};

static struct value moved(struct value value, int64_t by)
{
	int64_t offset = value.offset + by;

	return (value.origin || !by) && offset > -LARGEST_OFFSET && offset < LARGEST_OFFSET
		       ? (struct value){ value.origin, (int32_t)offset }
		       : unknown;
}

static struct value value_of(const struct tracker *tracker, int number)
{
	return number == NO_REGISTER ? (struct value){ ORIGIN_ZERO, 0 }
				     : tracker->registers[number];
}

static struct value new_origin(struct origins *origins, struct value address)
{
	if (origins->count == MOST_ORIGINS)
		return unknown;
	origins->addresses[origins->count] = address;
	return (struct value){ origins->count++, 0 };
}

void tracker_begin(struct tracker *tracker, struct origins *origins, const struct arch *arch)
{
	origins->arch = arch;
	origins->count = ORIGIN_FIRST_MADE;
	tracker->slot_count = 0;
	for (int i = 0; i < ARCH_REGISTERS; i++)
		tracker->registers[i] = first_value(i);
}

static uint32_t find_slot(const struct tracker *tracker, struct value address)
{
	uint32_t i = 0;

	while (i < tracker->slot_count && !same_value(tracker->slots[i].address, address))
		i++;
	return i;
}

static bool is_on_stack(const struct tracker *tracker, const struct arch *arch,
			struct value address)
{
	return address.origin > ORIGIN_ZERO &&
	       (address.origin == first_value(arch->sp).origin ||
		address.origin == tracker->registers[arch->sp].origin ||
		address.origin == tracker->registers[arch->fp].origin);
}

/* A function saves registers before it stores anything else, so the first slots matter most. */
static void store(struct tracker *tracker, const struct arch *arch, struct value address,
		  int number)
{
	if (!is_on_stack(tracker, arch, address))
		return;
	struct value value = value_of(tracker, number);
	bool matters = value.origin > ORIGIN_ZERO || same_value(value, lost_link);
	uint32_t i = find_slot(tracker, address);

	if (i == MOST_SLOTS || (i == tracker->slot_count && !matters))
		return;
	tracker->slots[i] = (struct slot){ address, value };
	tracker->slot_count += i == tracker->slot_count;
}

static struct value load(const struct tracker *tracker, struct origins *origins,
			 struct value address)
{
	uint32_t i = find_slot(tracker, address);

	if (i < tracker->slot_count)
		return tracker->slots[i].value;
	return address.origin > ORIGIN_ZERO ? new_origin(origins, address) : unknown;
}

static struct value sum(const struct tracker *tracker, const struct effect *effect)
{
	struct value base = moved(value_of(tracker, effect->base), effect->offset);
	struct value other = value_of(tracker, effect->other);

	if (other.origin == ORIGIN_ZERO)
		return moved(base, effect->kind == EFFECT_SUBTRACT ? -other.offset : other.offset);
	return base.origin == ORIGIN_ZERO && effect->kind == EFFECT_ADD ? moved(other, base.offset)
									: unknown;
}

void tracker_apply(struct tracker *tracker, struct origins *origins,
		   const struct instruction *instruction)
{
	const struct arch *arch = origins->arch;

	for (size_t i = 0; i < instruction->effect_count; i++) {
		const struct effect *effect = &instruction->effects[i];
		struct value value = sum(tracker, effect);

		if (effect->kind == EFFECT_STORE)
			store(tracker, arch, value, effect->target);
		else
			tracker->registers[effect->target] =
				effect->kind == EFFECT_LOAD ? load(tracker, origins, value) : value;
	}
	for (uint64_t left = instruction->clobbers; left; left &= left - 1)
		tracker->registers[__builtin_ctzll(left)] = unknown;
	/* What is stored on a stack of unknown place can still be found again. */
	if (tracker->registers[arch->sp].origin <= ORIGIN_ZERO)
		tracker->registers[arch->sp] = new_origin(origins, unknown);
}

void tracker_call(struct tracker *tracker, const struct arch *arch)
{
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (i != arch->sp && !(arch->preserved >> i & 1))
			tracker->registers[i] = i == arch->link ? lost_link : unknown;
}

static bool slot_holds(const struct tracker *tracker, struct value address, struct value value)
{
	uint32_t i = find_slot(tracker, address);

	return i < tracker->slot_count && same_value(tracker->slots[i].value, value);
}

bool tracker_has_frame_record(const struct tracker *tracker, const struct arch *arch)
{
	const struct frame_record *record = &arch->frame_record;
	struct value fp = tracker->registers[arch->fp];
	struct value return_slot = moved(fp, record->return_address);

	return record->exists &&
	       slot_holds(tracker, moved(fp, record->caller_fp), first_value(arch->fp)) &&
	       (arch->link == NO_REGISTER
			? same_value(return_slot, first_value(arch->sp))
			: slot_holds(tracker, return_slot, first_value(arch->link)));
}

static struct recovery indirect(int base, int32_t offset, int32_t addend)
{
	struct recovery recovery = from_register(base, offset);

	recovery.kind = RECOVER_INDIRECT;
	recovery.addend = addend;
	return recovery;
}

static bool is_register(struct value value)
{
	return value.origin >= ORIGIN_REGISTER && value.origin < ORIGIN_FIRST_MADE;
}

static struct value loaded_from(const struct origins *origins, struct value value)
{
	return value.origin >= ORIGIN_FIRST_MADE ? origins->addresses[value.origin] : unknown;
}

/* How to get a value from the registers and the stack where the path began. */
static struct recovery from_start(const struct origins *origins, struct value value,
				  struct value cfa)
{
	struct value address = loaded_from(origins, value);

	if (is_register(value))
		return from_register((int)(value.origin - ORIGIN_REGISTER), value.offset);
	if (address.origin && address.origin == cfa.origin && !value.offset)
		return from_stack(address.offset - cfa.offset);
	return is_register(address) ? indirect((int)(address.origin - ORIGIN_REGISTER),
					       address.offset, value.offset)
				    : undefined;
}

static bool lies_below_sp(const struct arch *arch, struct value address)
{
	return address.origin == first_value(arch->sp).origin && address.offset < 0;
}

static void add_if_changed(struct rule *rule, const struct arch *arch, int number,
			   struct recovery recovery)
{
	if (recovery.kind != RECOVER_REGISTER || recovery.source != number || recovery.offset)
		rule_add(rule, arch, number, recovery);
}

bool tracker_rule_at_start(const struct tracker *tracker, struct origins *origins, bool sp_varies,
			   struct rule *rule)
{
	const struct arch *arch = origins->arch;
	bool pushed = arch->link == NO_REGISTER;
	struct value sp = tracker->registers[arch->sp];
	struct value target = pushed ? load(tracker, origins, sp) : tracker->registers[arch->link];
	struct value cfa = moved(sp, cfa_above_entry_sp(arch));

	/* Code that drops a varying number of arguments takes its return address along. */
	if (pushed && from_start(origins, cfa, unknown).kind == RECOVER_UNDEFINED)
		cfa = moved(loaded_from(origins, target), arch->word_size);
	*rule = (struct rule){ .kind = RULE_FROM_CODE,
			       .cfa = from_start(origins, cfa, unknown),
			       .return_address = from_start(origins, target, cfa) };
	for (int i = 0; i < arch->register_count; i++)
		if (arch->preserved >> i & 1)
			add_if_changed(rule, arch, i,
				       from_start(origins, tracker->registers[i], cfa));
	return rule->cfa.kind != RECOVER_UNDEFINED &&
	       rule->return_address.kind != RECOVER_UNDEFINED && !target.offset &&
	       !lies_below_sp(arch, cfa) && !lies_below_sp(arch, loaded_from(origins, target)) &&
	       !(sp_varies && rule->cfa.source == arch->sp);
}

static uint64_t bit(int number)
{
	return number < 0 ? 0 : 1ULL << number;
}

/* A register that holds this origin. Those that calls preserve are the likeliest to keep it. */
static struct recovery in_register(const struct tracker *tracker, const struct arch *arch,
				   struct value wanted, uint64_t among)
{
	for (int pass = 0; pass < 2; pass++)
		for (int i = 0; i < arch->register_count; i++)
			if (among >> i & 1 && (pass || arch->preserved >> i & 1) &&
			    tracker->registers[i].origin == wanted.origin)
				return from_register(i,
						     wanted.offset - tracker->registers[i].offset);
	return undefined;
}

/* Where the value is kept that a register had at the entry. A slot goes before a register, which
 * another path to this place may have changed. */
static struct recovery from_end(const struct tracker *tracker, const struct arch *arch, int number)
{
	struct value sp = tracker->registers[arch->sp], wanted = first_value(number);
	bool in_place = same_value(tracker->registers[number], wanted);

	for (const struct slot *slot = tracker->slots; slot < tracker->slots + tracker->slot_count;
	     slot++) {
		bool by_sp = slot->address.origin == sp.origin;

		if (!same_value(slot->value, wanted) ||
		    (in_place && by_sp && slot->address.offset < sp.offset))
			continue;
		if (slot->address.origin == first_value(arch->sp).origin)
			return from_stack(slot->address.offset - cfa_above_entry_sp(arch));
		if (by_sp)
			return indirect(arch->sp, slot->address.offset - sp.offset, 0);
	}
	return in_place ? from_register(number, 0) : undefined;
}

/* After a stack was aligned, its old place is in another register or on the new stack. */
static struct recovery cfa_at_end(const struct tracker *tracker, const struct arch *arch,
				  bool sp_varies)
{
	struct value cfa = moved(first_value(arch->sp), cfa_above_entry_sp(arch));
	struct value sp = tracker->registers[arch->sp];

	if (tracker_has_frame_record(tracker, arch) &&
	    tracker->registers[arch->fp].origin == cfa.origin)
		return in_register(tracker, arch, cfa, bit(arch->fp));
	if (sp.origin == cfa.origin)
		return sp_varies || sp.offset > 0 ? undefined
						  : in_register(tracker, arch, cfa, bit(arch->sp));
	for (const struct slot *slot = tracker->slots; slot < tracker->slots + tracker->slot_count;
	     slot++) {
		struct recovery place =
			in_register(tracker, arch, slot->address,
				    bit(arch->fp) | (sp_varies ? 0 : bit(arch->sp)));

		if (slot->value.origin == cfa.origin && slot->address.origin != cfa.origin &&
		    place.kind == RECOVER_REGISTER)
			return indirect(place.source, place.offset,
					cfa.offset - slot->value.offset);
	}
	return in_register(tracker, arch, cfa, UINT64_MAX);
}

bool tracker_rule_at_end(const struct tracker *tracker, const struct arch *arch, bool sp_varies,
			 struct rule *rule)
{
	*rule = (struct rule){ .kind = RULE_FROM_CODE,
			       .cfa = cfa_at_end(tracker, arch, sp_varies),
			       .return_address = arch->link == NO_REGISTER
							 ? from_stack(-arch->word_size)
							 : from_end(tracker, arch, arch->link) };
	for (int i = 0; i < arch->register_count; i++)
		if (arch->preserved >> i & 1)
			add_if_changed(rule, arch, i, from_end(tracker, arch, i));
	return rule->cfa.kind != RECOVER_UNDEFINED &&
	       rule->return_address.kind != RECOVER_UNDEFINED;
}
