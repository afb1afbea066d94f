#include "unwind/code_walk.h"

#include "arch/decoder.h"
#include "base/parallel.h"

#include <stdlib.h>

enum {
	MOST_WAITING = 512,
	VISIT_BITS = 16,  /* for twice the steps of any walk */
	MOST_PADDING = 16 /* instructions */
};

struct visit {
	uint32_t walk, pc, calls;
	struct value sp;
};

struct walker {
	const struct arch *arch;
	struct decoder *decoder;
	const struct code_span *code;
	struct walk_plan plan;
	struct walk_notes notes;
	uint32_t number; /* of the walk */
	uint32_t fewest_doubts;
	size_t waiting_count;
	struct path now;
	struct origins origins;
	struct path waiting[MOST_WAITING];
	struct visit visits[1 << VISIT_BITS];
};

struct pidx_error *walker_prepare(struct walker **pointer, const struct arch *arch,
				  pthread_mutex_t *lock)
{
	if (*pointer && (*pointer)->arch == arch)
		return NULL;
	walker_destroy(*pointer);
	struct walker *walker = *pointer = calloc(1, sizeof(*walker));

	if (!walker)
		return error_no_memory();
	TRY(decoder_create(arch, lock, &walker->decoder));
	walker->arch = arch;
	return NULL;
}

void walker_destroy(struct walker *walker)
{
	if (walker)
		decoder_destroy(walker->decoder);
	free(walker);
}

const struct instruction *walker_instruction(struct walker *walker, const struct code_span *code,
					     uint64_t address)
{
	return decoder_read(walker->decoder, code_bytes_at(code, address));
}

static bool is_within(struct address_range range, uint64_t address)
{
	return address >= range.start && address < range.end;
}

static void copy_path(struct path *to, const struct path *from)
{
	memcpy(to, from,
	       offsetof(struct path, tracker.slots) +
		       from->tracker.slot_count * sizeof(struct slot));
}

static void branch_off(struct walker *walker, uint64_t pc)
{
	if (walker->waiting_count == MOST_WAITING ||
	    (walker->plan.goal && !is_within(walker->plan.function, pc) && pc != walker->plan.goal))
		return;
	struct path *path = &walker->waiting[walker->waiting_count++];

	copy_path(path, &walker->now);
	path->pc = pc;
}

static bool take_best_path(struct walker *walker)
{
	if (!walker->waiting_count)
		return false;
	size_t last = --walker->waiting_count, best = last;

	/* None has fewer than the one before. */
	for (size_t i = last; i-- && walker->waiting[best].doubts > walker->fewest_doubts;)
		best = walker->waiting[i].doubts < walker->waiting[best].doubts ? i : best;
	copy_path(&walker->now, &walker->waiting[best]);
	walker->fewest_doubts = walker->now.doubts;
	if (best != last)
		copy_path(&walker->waiting[best], &walker->waiting[last]);
	return true;
}

static bool is_first_visit(struct walker *walker)
{
	const struct path *path = &walker->now;
	struct value sp = path->tracker.registers[walker->arch->sp];
	size_t i = (size_t)(path->pc - walker->plan.start) % COUNT_OF(walker->visits);

	for (; walker->visits[i].walk == walker->number; i = (i + 1) % COUNT_OF(walker->visits)) {
		const struct visit *visit = &walker->visits[i];

		if (visit->pc != (uint32_t)path->pc)
			continue;
		walker->notes.sp_varies |= visit->calls == path->calls &&
					   visit->sp.origin == sp.origin &&
					   visit->sp.offset != sp.offset;
		return false;
	}
	walker->visits[i] = (struct visit){ walker->number, (uint32_t)path->pc, path->calls, sp };
	return true;
}

/* `target` is 0 for a call that is taken to return, and UINT64_MAX for one that may not. */
static void note_call(struct walker *walker, uint64_t target)
{
	struct path *path = &walker->now;
	struct value sp = path->tracker.registers[walker->arch->sp];

	if (!walker->notes.first_call_sp.origin)
		walker->notes.first_call_sp = sp;
	if (sp.origin != path->top_sp.origin || sp.offset > path->top_sp.offset) {
		path->top_sp = sp;
		path->top_call_count = 0;
	}
	if (target && same_value(sp, path->top_sp) && path->top_call_count++ < MOST_TOP_CALLS)
		path->top_calls[path->top_call_count - 1] = target;
	path->calls++;
	path->doubts++;
	tracker_call(&path->tracker, walker->arch);
}

static bool ends_function(struct walker *walker, uint64_t next)
{
	struct address_range function = walker->plan.function;

	if (!is_within(function, next - 1) || next == walker->plan.goal)
		return false;
	for (int i = 0; i < MOST_PADDING && next < function.end; i++) {
		const struct instruction *instruction =
			walker_instruction(walker, walker->code, next);

		if (!instruction || !instruction->padding)
			return false;
		next += instruction->size;
	}
	return next >= function.end;
}

static void pass_call(struct walker *walker, enum flow flow, uint64_t target, uint64_t next)
{
	note_call(walker, flow == FLOW_CALL ? target : flow == FLOW_CALL_IMPORT ? UINT64_MAX : 0);
	if (walker->plan.stops_at_call && is_within(walker->plan.function, next - 1)) {
		walker->notes.stopped_at_call = true;
		walker->waiting_count = 0;
	} else if (!ends_function(walker, next)) {
		branch_off(walker, next);
	}
}

/* Only x86 needs to know which call it was. There, calls by name take five bytes or six. */
static void begin_after_call(struct walker *walker, uint64_t start)
{
	for (uint8_t size = 5; size <= 6; size++) {
		const struct instruction *call =
			walker_instruction(walker, walker->code, start - size);

		if (call && call->size == size &&
		    (call->flow == FLOW_CALL || call->flow == FLOW_CALL_IMPORT)) {
			pass_call(walker, call->flow, start - size + (uint64_t)call->distance,
				  start);
			return;
		}
	}
	pass_call(walker, FLOW_CALL_INDIRECT, 0, start);
}

void walk_begin(struct walker *walker, const struct code_span *code, struct walk_plan plan)
{
	walker->code = code;
	walker->plan = plan;
	walker->notes = (struct walk_notes){ 0 };
	walker->number++;
	walker->waiting_count = walker->fewest_doubts = 0;
	if (plan.most_steps > COUNT_OF(walker->visits) / 2)
		walker->plan.most_steps = COUNT_OF(walker->visits) / 2;
	memset(&walker->now, 0, offsetof(struct path, tracker));
	tracker_begin(&walker->now.tracker, &walker->origins, walker->arch);
	if (plan.after_call)
		begin_after_call(walker, plan.start);
	else
		branch_off(walker, plan.start);
}

enum outcome {
	GOES_ON,
	ARRIVES,
	ENDS
};

/* A loop is gone round before it is left, to see whether it moves the stack pointer. */
static enum outcome jump(struct walker *walker, bool conditional, uint64_t target, uint64_t next)
{
	bool leaves = !is_within(walker->plan.function, target);
	struct plt_code stub = { code_bytes_at(walker->code, target), target, 0 };
	uint64_t slot;

	if (conditional &&
	    (target >= next || (leaves && is_within(walker->plan.function, next - 1)))) {
		branch_off(walker, target);
		return GOES_ON;
	}
	if (conditional)
		branch_off(walker, next);
	walker->now.pc = target;
	if (walker->plan.goal)
		return leaves ? ENDS : GOES_ON;
	return leaves && walker->arch->plt_stub && walker->arch->plt_stub(stub, &slot) ? ARRIVES
										       : GOES_ON;
}

static enum outcome step(struct walker *walker)
{
	struct path *path = &walker->now;
	const struct instruction *instruction = walker_instruction(walker, walker->code, path->pc);

	if (!instruction)
		return ENDS;
	uint64_t target = path->pc + (uint64_t)instruction->distance;
	uint32_t sp_origin = path->tracker.registers[walker->arch->sp].origin;

	if (walker->plan.stops_at_fork && instruction->flow != FLOW_NEXT &&
	    (instruction->flow != FLOW_JUMP || is_within(walker->plan.function, target)))
		return ARRIVES;
	path->pc += instruction->size;
	if (instruction->flow == FLOW_JUMP)
		return jump(walker, instruction->conditional, target, path->pc);
	if (instruction->conditional)
		branch_off(walker, path->pc);
	tracker_apply(&path->tracker, &walker->origins, instruction);
	switch (instruction->flow) {
	case FLOW_NEXT:
		if (!walker->plan.goal ||
		    path->tracker.registers[walker->arch->sp].origin == sp_origin ||
		    tracker_has_frame_record(&path->tracker, walker->arch))
			return GOES_ON;
		path->doubts++;
		branch_off(walker, path->pc);
		return ENDS;
	case FLOW_CALL:
	case FLOW_CALL_IMPORT:
	case FLOW_CALL_INDIRECT:
		pass_call(walker, instruction->flow, target, path->pc);
		return ENDS;
	case FLOW_RETURN:
		return walker->plan.goal ? ENDS : ARRIVES;
	case FLOW_JUMP_INDIRECT:
		if (!walker->notes.first_table_sp.origin)
			walker->notes.first_table_sp = path->tracker.registers[walker->arch->sp];
		path->pc = 0;
		return walker->plan.goal ? ARRIVES : ENDS;
	default:
		walker->notes.halts |= instruction->flow == FLOW_HALT;
		return ENDS;
	}
}

const struct path *walk_next(struct walker *walker)
{
	while (take_best_path(walker)) {
		enum outcome outcome = GOES_ON;

		while (outcome == GOES_ON) {
			if (walker->notes.steps == walker->plan.most_steps)
				return NULL;
			walker->notes.steps++;
			if (walker->plan.goal && walker->now.pc == walker->plan.goal)
				return &walker->now;
			outcome = is_first_visit(walker) ? step(walker) : ENDS;
		}
		if (outcome == ARRIVES)
			return &walker->now;
	}
	return NULL;
}

const struct walk_notes *walk_notes(const struct walker *walker)
{
	return &walker->notes;
}

struct origins *walk_origins(struct walker *walker)
{
	return &walker->origins;
}
