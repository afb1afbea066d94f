#include "query/code/disassemble.h"

#include "base/on_demand.h"
#include "base/text.h"

#include <capstone/capstone.h>
#include <elf.h>

#define FUNCTIONS(each) each(cs_open) each(cs_close) each(cs_option) each(cs_disasm) each(cs_free)
#define LIBRARY_OF(major) "libcapstone.so." ON_DEMAND_TEXT(major)

#if CS_NEXT_VERSION >= 6 /* its previews have the API number 5 */
#define CS_ARCH_ARM64 CS_ARCH_AARCH64
#define CS_ARCH_SYSZ CS_ARCH_SYSTEMZ
#endif
/* Its name changes within Capstone 6. */
#define RISCV_COMPRESSED (1 << 2)

static const struct {
	uint32_t machine;
	cs_arch arch;
	cs_mode narrow, wide;
	uint32_t unit; /* of what is passed over when it cannot be decoded */
} machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, CS_MODE_64, 1 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, CS_MODE_32, 1 },
	{ EM_AARCH64, CS_ARCH_ARM64, 0, 0, 4 },
	{ EM_ARM, CS_ARCH_ARM, CS_MODE_ARM, CS_MODE_ARM, 4 },
	{ EM_PPC64, CS_ARCH_PPC, CS_MODE_64, CS_MODE_64, 4 },
	{ EM_PPC, CS_ARCH_PPC, CS_MODE_32, CS_MODE_32, 4 },
	{ EM_S390, CS_ARCH_SYSZ, 0, 0, 2 },
#if CS_API_MAJOR >= 5
	{ EM_RISCV, CS_ARCH_RISCV, CS_MODE_RISCV32 | RISCV_COMPRESSED,
	  CS_MODE_RISCV64 | RISCV_COMPRESSED, 2 },
#endif
};

struct decoder {
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	csh handle; /* 0 for an architecture that it lacks */
	size_t unit;
};

static void decoder_deinit(struct decoder *decoder)
{
	if (decoder->handle)
		decoder->call.cs_close(&decoder->handle);
}

static struct pidx_error *decoder_init(struct decoder *decoder, const struct index_code *code)
{
	TRY(on_demand_load(LIBRARY_OF(CS_API_MAJOR), FUNCTIONS(ON_DEMAND_NAME), &decoder->call));
	decoder->unit = code->machine == EM_RISCV ? 2 : 4;
	for (size_t i = 0; i < COUNT_OF(machines); i++) {
		unsigned mode = code->thumb	       ? CS_MODE_THUMB
				: code->word_size == 8 ? machines[i].wide
						       : machines[i].narrow;

		if (machines[i].machine != code->machine)
			continue;
		decoder->unit = code->thumb ? 2 : machines[i].unit;
		if (decoder->call.cs_open(
			    machines[i].arch,
			    (cs_mode)(mode | (code->big_endian ? CS_MODE_BIG_ENDIAN : 0)),
			    &decoder->handle) == CS_ERR_OK &&
		    machines[i].arch == CS_ARCH_X86)
			decoder->call.cs_option(decoder->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	}
	return NULL;
}

/* RISC-V and s390 say in an instruction's first bits how long it is. */
static size_t undecoded_size(const struct decoder *decoder, const struct index_code *code,
			     uint8_t first)
{
	if (code->machine == EM_RISCV)
		return (first & 3) == 3 ? 4 : 2;
	return code->machine == EM_S390 ? 2 + 2 * (((size_t)first + 64) >> 7) : decoder->unit;
}

struct pidx_error *disassemble(const struct index_code *code, const uint8_t *bytes,
			       struct arena *arena, listed_items *out)
{
	SCOPED(decoder_deinit) struct decoder decoder = { 0 };
	SCOPED_TEXT text = { 0 };

	TRY(decoder_init(&decoder, code));
	for (size_t at = 0, size; at < code->size; at += size) {
		struct pidx_listed item = { .address = code->address + at, .file = "" };
		cs_insn *decoded;

		if (decoder.handle &&
		    decoder.call.cs_disasm(decoder.handle, bytes + at, code->size - at,
					   item.address, 1, &decoded)) {
			size = decoded->size;
			text_set(&text, *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic,
				 decoded->op_str);
			decoder.call.cs_free(decoded, 1);
		} else {
			size = undecoded_size(&decoder, code, bytes[at]);
			text_set(&text, ".bytes  ");
			text_hex(&text, bytes + at,
				 size < code->size - at ? size : code->size - at);
		}
		TRY(arena_printf(arena, &item.text, "%s", text_string(&text)));
		TRY(vec_push(out, item));
	}
	return NULL;
}
