#include "writer/elf_image.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
	NOTE = 1,
	TEXT,
	OPD,
	SYMTAB,
	STRTAB,
	SECTIONS
};
enum {
	NOTE_OFFSET = 0x200,
	DESCRIPTOR = 24
};

struct layout {
	const struct elf_image *image;
	struct buffer file, names;
	size_t word;
	size_t starts[SECTIONS], ends[SECTIONS];
};

uint16_t elf_image_machine(bool big_endian, bool narrow)
{
	return big_endian ? (narrow ? EM_PPC : EM_PPC64) : (narrow ? EM_386 : EM_X86_64);
}

static uint32_t add_name(struct layout *layout, const char *name)
{
	size_t offset = layout->names.size;

	put_string(&layout->names, name);
	return (uint32_t)offset;
}

static void put_symbol(struct layout *layout, const struct image_symbol *symbol, uint64_t value,
		       unsigned section)
{
	struct buffer *out = &layout->file;
	size_t early = layout->image->narrow ? 4 : 0, late = layout->image->narrow ? 0 : 8;

	put_int(out, add_name(layout, symbol->name), 4);
	put_int(out, value, early);
	put_int(out, symbol->size, early);
	put_int(out, ELF64_ST_INFO(symbol->binding, symbol->type), 1);
	put_int(out, 0, 1);
	put_int(out, section, 2);
	put_int(out, value, late);
	put_int(out, symbol->size, late);
}

static void begin_section(struct layout *layout, unsigned section, size_t least_offset)
{
	layout->ends[section - 1] = layout->file.size;
	put_bytes(&layout->file, NULL,
		  least_offset > layout->file.size ? least_offset - layout->file.size : 0);
	put_padding(&layout->file, 0, 8);
	layout->starts[section] = layout->file.size;
}

static void put_contents(struct layout *layout)
{
	const struct elf_image *image = layout->image;
	bool descriptors = image->machine == EM_PPC64 && image->big_endian;
	struct buffer *out = &layout->file;

	begin_section(layout, NOTE, NOTE_OFFSET);
	if (image->build_id) {
		put_int(out, 4, 4);
		put_int(out, 20, 4);
		put_int(out, NT_GNU_BUILD_ID, 4);
		put_string(out, "GNU");
		put_bytes(out, image->build_id, 20);
	}
	begin_section(layout, TEXT, ELF_IMAGE_TEXT);
	put_bytes(out, NULL, image->text_size);
	begin_section(layout, OPD, 0);
	for (size_t i = 0; descriptors && i < image->symbol_count; i++) {
		put_int(out, image->symbols[i].address, 8);
		put_bytes(out, NULL, DESCRIPTOR - 8);
	}
	begin_section(layout, SYMTAB, 0);
	put_symbol(layout, &(struct image_symbol){ .name = "" }, 0, 0);
	for (size_t i = 0; i < image->symbol_count; i++) {
		const struct image_symbol *symbol = &image->symbols[i];

		if (descriptors && symbol->type == STT_FUNC)
			put_symbol(layout, symbol,
				   image->base + layout->starts[OPD] + i * DESCRIPTOR, OPD);
		else
			put_symbol(layout, symbol, symbol->address, TEXT);
	}
}

/* Returns where the section headers are. */
static size_t put_sections(struct layout *layout)
{
	static const struct {
		const char *name;
		uint32_t type, flags;
	} kinds[SECTIONS] = {
		{ "", SHT_NULL, 0 },
		{ ".note.gnu.build-id", SHT_NOTE, SHF_ALLOC },
		{ ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR },
		{ ".opd", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE },
		{ ".symtab", SHT_SYMTAB, 0 },
		{ ".strtab", SHT_STRTAB, 0 },
	};
	struct buffer *out = &layout->file;
	uint32_t names[SECTIONS];

	for (unsigned i = 0; i < SECTIONS; i++)
		names[i] = add_name(layout, kinds[i].name);
	begin_section(layout, STRTAB, 0);
	put_bytes(out, layout->names.data, layout->names.size);
	layout->ends[STRTAB] = out->size;
	layout->ends[0] = 0;
	put_padding(out, 0, 8);
	size_t start = out->size;
	for (unsigned i = 0; i < SECTIONS; i++) {
		put_int(out, names[i], 4);
		put_int(out, kinds[i].type, 4);
		put_int(out, kinds[i].flags, layout->word);
		put_int(out, kinds[i].flags ? layout->image->base + layout->starts[i] : 0,
			layout->word);
		put_int(out, layout->starts[i], layout->word);
		put_int(out, layout->ends[i] - layout->starts[i], layout->word);
		put_int(out, i == SYMTAB ? STRTAB : 0, 4);
		put_int(out, i == SYMTAB, 4);
		put_int(out, 4, layout->word);
		put_int(out, i == SYMTAB ? 8 + 2 * layout->word : 0, layout->word);
	}
	return start;
}

static void overwrite_headers(struct layout *layout, size_t sections)
{
	const struct elf_image *image = layout->image;
	size_t word = layout->word, whole = layout->file.size, header = 40 + 3 * word;
	const uint64_t fields[][2] = {
		{ image->base ? ET_EXEC : ET_DYN, 2 },
		{ image->machine, 2 },
		{ EV_CURRENT, 4 },
		{ 0, word },
		{ header, word },
		{ sections, word },
		{ 0, 4 },
		{ header, 2 },
		{ 8 + 6 * word, 2 },
		{ 1, 2 },
		{ 16 + 6 * word, 2 },
		{ SECTIONS, 2 },
		{ STRTAB, 2 },
		/* The program header, whose flags lie elsewhere in each class. */
		{ PT_LOAD, 4 },
		{ PF_R | PF_X, word - 4 },
		{ 0, word },
		{ image->base, word },
		{ image->base, word },
		{ layout->ends[OPD], word },
		{ layout->ends[OPD], word },
		{ PF_R | PF_X, 8 - word },
		{ 0x1000, word },
	};

	layout->file.size = 0;
	put_bytes(&layout->file,
		  (uint8_t[EI_NIDENT]){ 0x7f, 'E', 'L', 'F',
					image->narrow ? ELFCLASS32 : ELFCLASS64,
					image->big_endian ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		  EI_NIDENT);
	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++)
		put_int(&layout->file, fields[i][0], fields[i][1]);
	layout->file.size = whole;
}

void elf_image_save(const struct elf_image *image, const char *path)
{
	struct layout layout = { .image = image,
				 .file.big_endian = image->big_endian,
				 .word = image->narrow ? 4 : 8 };
	char folder[PATH_MAX];

	put_contents(&layout);
	overwrite_headers(&layout, put_sections(&layout));
	for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		mkdir(folder, 0777);
	}
	buffer_save(&layout.file, path);
	buffer_deinit(&layout.file);
	buffer_deinit(&layout.names);
}
