#include "arch/arch.h"

#include "base/text.h"

/* Of two in a family, the one whose uname prefix is longer comes first. */
static const struct arch *const all[] = {
	&arch_x86_64, &arch_i386,  &arch_aarch64, &arch_arm,
	&arch_ppc64,  &arch_ppc32, &arch_s390x,	  &arch_riscv64,
};

const struct arch *arch_of_elf(uint16_t machine, uint8_t word_size)
{
	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i]->elf_machine == machine && all[i]->word_size == word_size)
			return all[i];
	return NULL;
}

const struct arch *arch_of_uname(const char *machine)
{
	for (size_t i = 0; i < COUNT_OF(all); i++)
		for (const char *const *prefix = all[i]->uname_prefixes; *prefix; prefix++)
			if (starts_with(machine, *prefix))
				return all[i];
	return NULL;
}

const struct arch *arch_relative(const struct arch *arch, uint8_t word_size)
{
	for (size_t i = 0; arch && i < COUNT_OF(all); i++)
		if (all[i]->word_size == word_size && strcmp(all[i]->family, arch->family) == 0)
			return all[i];
	return NULL;
}
