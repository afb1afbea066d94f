/* An ELF file of any class and byte order that has symbols, a build-id, and blank code. */
#pragma once

#include "writer/buffer.h"

struct image_symbol {
	const char *name;
	uint64_t address, size;
	uint8_t type, binding;
};

/* The whole file is one segment at `base`. Code starts ELF_IMAGE_TEXT bytes into it. */
enum {
	ELF_IMAGE_TEXT = 0x400
};

struct elf_image {
	bool big_endian, narrow;
	uint16_t machine; /* on big-endian EM_PPC64, functions get descriptors in .opd */
	uint64_t base, text_size;
	const uint8_t *build_id; /* 20 bytes, or NULL */
	const struct image_symbol *symbols;
	size_t symbol_count;
};

/* Also makes the folders of the path. */
void elf_image_save(const struct elf_image *image, const char *path);
/* The machine that container_open names by default. */
uint16_t elf_image_machine(bool big_endian, bool narrow);
