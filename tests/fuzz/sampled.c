#include "sampled.h"

#include "writer/container.h"

#include <unistd.h>

enum {
	CODE_START = 0x10000000,
	STACK_START = 0x70000000,
	STACK_WORDS = 48,
	REGISTERS = 40
};

struct code code_open(const uint8_t *data, size_t size)
{
	struct code code = { .arch = &arch_x86_64 };

	elf_version(EV_CURRENT);
	pidx_error_free(elf_file_copy((struct bytes){ data, size }, "input", &code.file));
	if (!code.file)
		return code;
	code.arch = code.file->arch ? code.file->arch : code.arch;
	code.big_endian = elf_swaps(code.file) != HOST_BIG_ENDIAN;
	for (struct section section = { 0 }; elf_next_section(code.file, &section);) {
		const GElf_Shdr *header = &section.header;

		if (!(header->sh_flags & SHF_EXECINSTR))
			continue;
		if (!code.size) {
			code.offset = header->sh_offset;
			code.address =
				code.file->header.e_type == ET_REL ? code.offset : header->sh_addr;
		}
		code.size = header->sh_offset + header->sh_size - code.offset;
	}
	return code;
}

void code_close(struct code *code)
{
	elf_file_close(code->file);
}

/* Every register, and every word of the stack, points into the code or up the stack. */
static void add_sample(struct container *container, const struct code *code, uint64_t *random)
{
	const struct arch *arch = code->arch;
	SCOPED(buffer_deinit) struct buffer stack = { .big_endian = code->big_endian };
	uint64_t words[REGISTERS + STACK_WORDS], start = CODE_START + code->offset;
	uint64_t ip = (start + random_below(random, code->size)) & ~(uint64_t)arch->thumb_bit;

	for (size_t i = 0; i < COUNT_OF(words); i++) {
		uint64_t above = (i < REGISTERS ? 0 : i - REGISTERS) + 2 + random_below(random, 8);

		words[i] = random_below(random, 3) ? start + random_below(random, code->size)
						   : STACK_START + above * arch->word_size;
		if (i >= REGISTERS && container->events->user_registers)
			put_int(&stack, words[i], arch->word_size);
	}
	words[arch->perf_registers[arch->sp]] = STACK_START;
	words[arch->perf_pc] = ip;
	if (arch->perf_pc_in_wider_kernel)
		words[arch->perf_pc_in_wider_kernel] = ip;

	/* Some have a chain in place of stack bytes, for the repair of chains. */
	bool chained = random_below(random, 4) == 0;
	const uint64_t chain[] = { PERF_CONTEXT_USER, ip, words[REGISTERS], words[REGISTERS + 1] };

	encode_sample(&container->records,
		      &(struct writer_sample){ .stamp = { container->events, 5, 5, 0, 2 },
					       .mode = PERF_RECORD_MISC_USER,
					       .ip = ip,
					       .period = 1,
					       .chain = { chain, chained ? COUNT_OF(chain) : 2 },
					       .registers = { words, REGISTERS },
					       .abi = arch->word_size / 4,
					       .payload = stack.data,
					       .payload_size = chained ? 0 : stack.size });
}

void code_record(const struct code *code, bool with_stacks)
{
	struct writer_event event = { .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						     PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
				      .flags = FLAG_SAMPLE_ID_ALL };
	struct container container;
	uint64_t random = 1;

	save("root/input", code->file->mapped.bytes.data, code->file->mapped.bytes.size);
	if (with_stacks) {
		event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		event.user_registers = (1ULL << REGISTERS) - 1;
	}
	unlink("sampled.data");
	container_open(&container, "sampled.data",
		       (struct container_form){ .big_endian = code->big_endian,
						.arch = code->arch->uname_prefixes[0] });
	encode_mapping(&container.records,
		       &(struct writer_mapping){
			       .stamp = { container_add_event(&container, event), 5, 5, 0, 1 },
			       .mode = PERF_RECORD_MISC_USER,
			       .start = CODE_START,
			       .length = 1 << 20,
			       .path = "/input" });
	for (int i = 0; i < SAMPLES; i++)
		add_sample(&container, code, &random);
	container_close(&container);
}
