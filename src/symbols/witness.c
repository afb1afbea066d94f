#include "symbols/witness.h"

#include "arch/x86_starts.h"

enum {
	FUNCTION_ALIGNMENT = 16,
	ENTRY_BYTES = 8,
	FILLER_BYTES = 8
};

void witness_deinit(struct witness *witness)
{
	vec_deinit(&witness->returns);
	vec_deinit(&witness->sampled);
}

static size_t step_for(const vec_u64 *addresses, size_t most)
{
	return addresses->count / most + 1;
}

/* Data often shares a segment with code. Sets `*start` to that of the section, if it is known. */
static bool is_code(const struct elf_file *file, uint64_t address, uint64_t *start)
{
	for (struct section section = { 0 }; elf_next_section(file, &section);) {
		*start = section.header.sh_addr;
		if (section.header.sh_flags & SHF_EXECINSTR &&
		    address - *start < section.header.sh_size)
			return true;
	}
	*start = 0;
	return !file->header.e_shnum || file->header.e_type == ET_REL;
}

/* One byte again and again is no evidence, since any address in it fits as well as any other. */
static bool is_filler(const struct elf_file *file, uint64_t address, bool zeroes_only)
{
	struct cursor code = elf_code_at(file, address - FILLER_BYTES / 2);

	return code.left >= FILLER_BYTES && !(zeroes_only && code.next[0]) &&
	       memcmp(code.next, code.next + 1, FILLER_BYTES - 1) == 0;
}

/* Within its first bytes. Where symbols are lacking, it may start at any aligned address. */
static bool starts_function(const struct symtab *symtab, uint64_t address, uint64_t bytes)
{
	const struct symbol_range *range = symtab_find(symtab, address);

	return range ? address - symtab->symbols.at[range->symbol].start <= bytes
		     : address % FUNCTION_ALIGNMENT <= (bytes > 0);
}

/* Go makes a goroutine call its scheduler from wherever it runs. */
static bool was_sampled(const struct witness *witness, uint64_t address)
{
	size_t at = COUNT_BEFORE(witness->sampled.at, witness->sampled.count, one, *one < address);

	return at < witness->sampled.count && witness->sampled.at[at] == address;
}

/* Pointers to functions and data get into chains as junk, and trampolines are returned to without
 * a call. */
struct tally witness_check_returns(const struct witness *witness, size_t most)
{
	const struct elf_file *file = witness->file;
	struct tally tally = { .step = step_for(&witness->returns, most) };

	for (size_t i = 0; file && file->arch && i < witness->returns.count; i += tally.step) {
		uint64_t address = witness->returns.at[i];

		if (address == WITNESS_NOWHERE)
			continue;
		if (elf_follows_call(file, address))
			tally.hits++;
		else
			tally.misses += !starts_function(witness->symtab, address, ENTRY_BYTES) &&
					!is_filler(file, address, true) &&
					is_code(file, address, &(uint64_t){ 0 }) &&
					!was_sampled(witness, address);
	}
	return tally;
}

/* Only where instructions differ much in length does a place say anything. */
struct pidx_error *witness_check_sampled(const struct witness *witness, size_t most,
					 struct tally *out)
{
	const struct elf_file *file = witness->file;
	struct decoder *decoder = NULL;

	if (file && (file->arch == &arch_x86_64 || file->arch == &arch_i386))
		TRY(decoder_create(file->arch, witness->decoder_lock, &decoder));
	*out = (struct tally){ .step = step_for(&witness->sampled, most) };
	for (size_t i = 0; file && i < witness->sampled.count; i += out->step) {
		uint64_t address = witness->sampled.at[i], section;
		enum x86_start start = X86_UNKNOWN;

		if (address == WITNESS_NOWHERE || !is_code(file, address, &section)) {
			out->misses++;
			continue;
		}
		if (is_filler(file, address, false))
			out->in_filler += !is_filler(file, address, true);
		else if (decoder)
			start = x86_find_start(decoder, elf_code_at(file, address - X86_LEAD_IN));
		out->hits += start == X86_STARTS;
		/* Padding before a function need not decode. */
		out->misses += start == X86_WITHIN && address != section &&
			       !starts_function(witness->symtab, address, 0);
	}
	decoder_destroy(decoder);
	return NULL;
}
