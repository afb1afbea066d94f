#include "output/script/frames.h"

#define JIT_NAME "[JIT] tid "

/* perf takes code in memory without a name to come from the process's map of symbols. */
static bool is_jit(const struct pidx_label *label)
{
	return label->binary && starts_with(label->binary, JIT_NAME);
}

struct pidx_error *kernel_image_find(const struct pidx_index *index, struct arena *arena,
				     struct kernel_image *out)
{
	static const char label[] = "\nbuild-id : ";

	for (const char *id = pidx_index_info(index).header; (id = strstr(id, label));) {
		id += strlen(label);
		const char *path = id + strcspn(id, " \n"), *end = strchrnul(path, '\n');

		if (!memmem(path, (size_t)(end - path), "vmlinux", strlen("vmlinux")))
			continue;
		TRY(arena_printf(arena, &out->build_id, "%.*s", (int)(path - id), id));
		return arena_printf(arena, &out->path, "%.*s", (int)(end - path - 1), path + 1);
	}
	return NULL;
}

/* In the kernel, perf gives the path of a file only if it is in the recording's list of build-ids.
 */
static const char *path_in_kernel(const struct pidx_label *label, const struct kernel_image *kernel)
{
	if (kernel->path && strcmp(label->build_id, kernel->build_id) == 0)
		return kernel->path;
	return !*label->build_id && strstr(label->path, ".ko") ? label->binary : label->path;
}

static void put_path(const struct pidx_label *label, struct frame_form form, struct text *out)
{
	if (!label->path) {
		text_puts(out, "[unknown]");
	} else if (is_jit(label)) {
		text_puts(out, "/tmp/perf-");
		text_escape(out, label->binary + strlen(JIT_NAME), ESCAPE_TERMINAL);
		text_puts(out, ".map");
	} else {
		text_escape(out,
			    label->in_kernel ? path_in_kernel(label, form.kernel) : label->path,
			    ESCAPE_TERMINAL);
	}
}

static void put_symbol(const struct pidx_label *label, struct frame_form form, struct text *out)
{
	if (form.fields & FIELD(SYM)) {
		text_putc(out, ' ');
		text_escape(out, label->name ? label->name : "[unknown]", ESCAPE_TERMINAL);
	}
	if (form.fields & FIELD(SYM) && form.fields & FIELD(SYMOFF) && label->name) {
		text_puts(out, "+0x");
		put_hex(out, label->within, 0, ' ');
	}
	if (form.fields & FIELD(DSO) && !label->inlined) {
		text_puts(out, " (");
		put_path(label, form, out);
		text_putc(out, ')');
	}
}

static void put_source(const struct pidx_label *label, struct text *out)
{
	if (!label->binary)
		return;
	text_puts(out, "\n  ");
	text_escape(out, label->file ? path_base(label->file) : label->binary, ESCAPE_TERMINAL);
	if (label->file) {
		text_putc(out, ':');
		put_number(out, label->line, 0);
	} else {
		text_putc(out, '[');
		put_hex(out, label->address, 0, ' ');
		text_putc(out, ']');
	}
}

void put_script_frame(struct pidx_label label, struct frame_form form, struct text *out)
{
	unsigned back = form.is_unwound && label.is_return && !label.in_kernel;

	label.within -= back;
	label.address -= back;
	put_hex(out, label.binary && !is_jit(&label) ? label.file_offset - back : label.address, 16,
		' ');
	put_symbol(&label, form, out);
	if (form.fields & FIELD(SRCLINE))
		put_source(&label, out);
	if (label.inlined)
		text_puts(out, INLINED_MARK);
}

/* perf names the real function there, and gives the innermost line. */
void put_script_place(const struct pidx_report *report, const struct pidx_sample *sample,
		      struct frame_form form, struct text *out)
{
	size_t real = sample->depth - 1;
	struct pidx_label label = sample_label(report, sample, real);

	while (real && label.inlined)
		label = sample_label(report, sample, --real);
	put_symbol(&label, form, out);
	if (form.fields & FIELD(SRCLINE)) {
		label = sample_label(report, sample, sample->depth - 1);
		put_source(&label, out);
	}
}
