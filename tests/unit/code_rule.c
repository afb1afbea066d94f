/* Rules from machine code, and from CFI. */
#include "unit.h"

#include "unwind/cfi_rule.h"
#include "unwind/code_rule.h"

#include <dwarf.h>

enum {
	START = 0x1000,
	NONE = -1,
	STOP = -2
};

#define BYTES(text)                                                                                \
	{                                                                                          \
		(const uint8_t *)(text), sizeof(text) - 1                                          \
	}

struct subject {
	const struct arch *arch;
	struct bytes bytes;
	bool big_endian, stripped;
};

struct found {
	uint8_t kind;
	struct recovery cfa, return_address;
};

static struct found rule_at(struct subject subject, uint64_t offset, bool is_return)
{
	pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct code_site site = {
		.code = { subject.arch,
			  cursor_over(subject.bytes, subject.big_endian != HOST_BIG_ENDIAN),
			  START },
		.address = START + offset,
		.is_return = is_return,
		.entered_at_start = !subject.stripped,
	};
	struct walker *walker = NULL;
	union rule_draft draft;

	if (!subject.stripped)
		site.function = (struct address_range){ START, START + subject.bytes.size };
	ok(walker_prepare(&walker, subject.arch, &lock));
	code_rule(walker, &site, &draft);
	walker_destroy(walker);
	assert_true(draft.rule.count <= ARCH_REGISTERS && draft.rule.cfa.source < ARCH_REGISTERS);
	return (struct found){ draft.rule.kind, draft.rule.cfa, draft.rule.return_address };
}

/* How far the stack pointer is below its place at the entry. */
static int frame_at(struct subject subject, uint64_t offset, bool is_return)
{
	struct found rule = rule_at(subject, offset, is_return);

	if (rule.kind == RULE_NONE)
		return NONE;
	assert_int_equal(rule.cfa.kind, RECOVER_REGISTER);
	assert_int_equal(rule.cfa.source, subject.arch->sp);
	return rule.cfa.offset - cfa_above_entry_sp(subject.arch);
}

/* Each makes a frame, saves the link register, calls through a register, and undoes it all. */
TEST(every_instruction_of_a_function_has_its_frame)
{
	static const struct {
		struct subject subject;
		int return_site, return_slot, frames[8][2];
	} functions[] = {
		{ { &arch_aarch64,
		    BYTES("\xff\xc3\x00\xd1\xfe\x07\x00\xf9\x20\x00\x3f\xd6"
			  "\xfe\x07\x40\xf9\xff\xc3\x00\x91\xc0\x03\x5f\xd6"),
		    false, false },
		  12,
		  -40,
		  { { 0, 0 }, { 4, 48 }, { 8, 48 }, { 16, 48 }, { 20, 0 }, { STOP } } },
		{ { &arch_riscv64, BYTES("\x79\x71\x06\xe4\x82\x95\xa2\x60\x45\x61\x82\x80"), false,
		    false },
		  6,
		  -40,
		  { { 0, 0 }, { 2, 48 }, { 4, 48 }, { 8, 48 }, { 10, 0 }, { STOP } } },
		{ { &arch_arm,
		    BYTES("\x10\x40\x2d\xe9\x28\xd0\x4d\xe2\x31\xff\x2f\xe1"
			  "\x28\xd0\x8d\xe2\x10\x80\xbd\xe8"),
		    false, false },
		  12,
		  -4,
		  { { 0, 0 }, { 4, 8 }, { 8, 48 }, { 16, 8 }, { STOP } } },
		{ { &arch_ppc64,
		    BYTES("\x7c\x08\x02\xa6\xf8\x01\x00\x10\xf8\x21\xff\xd1\x4e\x80\x04\x21"
			  "\x38\x21\x00\x30\xe8\x01\x00\x10\x7c\x08\x03\xa6\x4e\x80\x00\x20"),
		    true, false },
		  16,
		  16,
		  { { 0, 0 }, { 8, 0 }, { 12, 48 }, { 20, 0 }, { 28, 0 }, { STOP } } },
		{ { &arch_ppc32,
		    BYTES("\x94\x21\xff\xd0\x7c\x08\x02\xa6\x90\x01\x00\x34\x4e\x80\x04\x21"
			  "\x80\x01\x00\x34\x7c\x08\x03\xa6\x38\x21\x00\x30\x4e\x80\x00\x20"),
		    true, false },
		  16,
		  4,
		  { { 0, 0 }, { 4, 48 }, { 12, 48 }, { 24, 48 }, { 28, 0 }, { STOP } } },
		{ { &arch_s390x,
		    BYTES("\xe3\xe0\xf0\x70\x00\x24\xa7\xfb\xff\x60\x0d\xe1"
			  "\xe3\xe0\xf1\x10\x00\x04\xa7\xfb\x00\xa0\x07\xfe"),
		    true, false },
		  12,
		  -48,
		  { { 0, 0 }, { 6, 0 }, { 10, 160 }, { 18, 160 }, { 22, 0 }, { STOP } } },
	};

	for (size_t i = 0; i < 2 * COUNT_OF(functions); i++) {
		struct subject subject = functions[i / 2].subject;

		subject.stripped = i % 2;
		for (const int(*frame)[2] = functions[i / 2].frames; **frame != STOP; frame++)
			assert_int_equal(frame_at(subject, (uint64_t)(*frame)[0], false),
					 (*frame)[1]);
		struct found after_call =
			rule_at(subject, (uint64_t)functions[i / 2].return_site, true);
		struct found first = rule_at(subject, 0, false);

		assert_int_equal(after_call.return_address.kind, RECOVER_FROM_STACK);
		assert_int_equal(after_call.return_address.offset, functions[i / 2].return_slot);
		assert_int_equal(first.return_address.kind, RECOVER_REGISTER);
		assert_int_equal(first.return_address.source, subject.arch->link);
	}
}

TEST(vector_instructions_that_capstone_lacks_are_passed)
{
	/* push %rbx; vpdpbusd; vgf2p8affineqb; kmovq; pop %rbx; ret */
	struct subject subject = { &arch_x86_64,
				   BYTES("\x53\x62\xf2\x75\x49\x50\x50\x01\xc4\xe3\xed\xce\xd9\x03"
					 "\xc4\xe1\xfb\x92\xc8\x5b\xc3"),
				   .stripped = true };

	assert_int_equal(frame_at(subject, 1, false), 8);
}

TEST(a_call_that_never_returns_does_not_lead_into_the_next_function)
{
	/* 0: ud2.  2: sub $24, %rsp; call 0.  11: ret */
	struct subject subject = { &arch_x86_64,
				   BYTES("\x0f\x0b\x48\x83\xec\x18\xe8\xf5\xff\xff\xff\xc3"),
				   .stripped = true };

	assert_int_equal(frame_at(subject, 6, false), 24);
	assert_int_equal(frame_at(subject, 11, true), 24);
}

TEST(a_loop_that_pushes_gives_no_rule)
{
	/* 0: push %rax; dec %ecx; jnz 0.  5: pop %rax; dec %edx; jnz 5; ret */
	struct subject subject = { &arch_x86_64,
				   BYTES("\x50\xff\xc9\x75\xfb\x58\xff\xca\x75\xfb\xc3"),
				   .stripped = true };

	assert_int_equal(frame_at(subject, 1, false), NONE);
	assert_int_equal(frame_at(subject, 6, false), NONE);
	subject.stripped = false;
	assert_int_equal(frame_at(subject, 1, false), NONE);
}

PROPERTY(nested_pushes_and_reservations_are_counted, 100)
{
	uint8_t code[128];
	int frames[sizeof(code)], sizes[12], count = 1 + (int)BELOW(COUNT_OF(sizes)), depth = 0;
	size_t size = 0;

	memset(frames, NONE, sizeof(frames));
	for (int i = 0; i < 2 * count; i++) {
		bool making = i < count;
		int bytes =
			making ? (sizes[i] = 8 * (1 + (int)BELOW(3))) : sizes[2 * count - 1 - i];

		frames[size] = depth;
		depth += making ? bytes : -bytes;
		if (bytes == 8) {
			code[size++] = making ? 0x53 : 0x5b;
		} else {
			memcpy(code + size,
			       (uint8_t[]){ 0x48, 0x83, making ? 0xec : 0xc4, (uint8_t)bytes }, 4);
			size += 4;
		}
	}
	code[size++] = 0xc3;
	struct subject subject = { &arch_x86_64, { code, size }, .stripped = BELOW(2) };
	size_t at = BELOW(size);

	while (frames[at] == NONE)
		at--;
	assert_int_equal(frame_at(subject, at, false), frames[at]);
}

PROPERTY(any_code_gives_a_well_formed_rule_or_none, 200)
{
	static const struct arch *const all[] = { &arch_x86_64, &arch_i386,   &arch_aarch64,
						  &arch_arm,	&arch_ppc64,  &arch_ppc32,
						  &arch_s390x,	&arch_riscv64 };
	uint8_t code[400];

	for (size_t i = 0; i < sizeof(code); i++)
		code[i] = (uint8_t)random_next(random);
	struct subject subject = {
		all[BELOW(COUNT_OF(all))], { code, sizeof(code) }, BELOW(2), BELOW(2)
	};
	struct found rule = rule_at(subject, 4 * BELOW(sizeof(code) / 4), BELOW(2));

	assert_true(rule.kind != RULE_FROM_CODE || (rule.cfa.kind != RECOVER_UNDEFINED &&
						    rule.return_address.kind != RECOVER_UNDEFINED));
}

/* x86-64, at START: after a byte the frame grows to 16, and for the third byte it is 8 again. */
static const uint8_t frames_example[] = {
	16,
	0,
	0,
	0,
	0,
	0,
	0,
	0,
	1,
	0,
	1,
	0x78,
	16,
	DW_CFA_def_cfa,
	7,
	8,
	DW_CFA_offset | 16,
	1,
	0,
	0,
	36,
	0,
	0,
	0,
	24,
	0,
	0,
	0,
	0,
	0x10,
	0,
	0,
	0,
	0,
	0,
	0,
	8,
	0,
	0,
	0,
	0,
	0,
	0,
	0,
	DW_CFA_advance_loc | 1,
	DW_CFA_def_cfa_offset,
	16,
	DW_CFA_offset_extended,
	0xff,
	0xff,
	0xff,
	0x7f,
	2,
	DW_CFA_advance_loc | 1,
	DW_CFA_remember_state,
	DW_CFA_def_cfa_offset,
	8,
	DW_CFA_advance_loc | 1,
	DW_CFA_restore_state,
	0,
};

static struct cfi_section section_of(struct bytes bytes)
{
	return (struct cfi_section){ bytes, 0, 8, true, HOST_BIG_ENDIAN };
}

TEST(rows_of_cfi_have_their_rules_and_ranges)
{
	static const uint64_t rows[][3] = { { 0, 1, 8 }, { 1, 2, 16 }, { 2, 3, 8 }, { 3, 8, 16 } };
	struct cfi_section section =
		section_of((struct bytes){ frames_example, sizeof(frames_example) });
	struct address_range row;
	union rule_draft draft;
	struct fde fde;

	assert_true(cfi_next_fde(&section, &(uint64_t){ 0 }, &fde));
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		assert_true(cfi_rule(&arch_x86_64, &section, &fde, START + rows[i][1] - 1,
				     &draft.rule, &row));
		assert_int_equal(row.start, START + rows[i][0]);
		assert_int_equal(row.end, START + rows[i][1]);
		assert_int_equal(draft.rule.cfa.offset, rows[i][2]);
		assert_int_equal(draft.rule.count, 0);
	}
}

PROPERTY(a_row_of_damaged_cfi_holds_its_address, 5000)
{
	SCOPED(buffer_deinit) struct buffer bytes = { 0 };
	struct address_range row;
	union rule_draft draft;
	struct fde fde;

	put_bytes(&bytes, frames_example, sizeof(frames_example));
	mutate(&bytes, random);
	struct cfi_section section = section_of(bytes_in(&bytes));

	for (uint64_t next = 0; cfi_next_fde(&section, &next, &fde);) {
		uint64_t address = fde.start + BELOW(fde.size);

		if (cfi_rule(&arch_x86_64, &section, &fde, address, &draft.rule, &row))
			assert_true(row.start <= address && address < row.end);
	}
}
