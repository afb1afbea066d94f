#include "output/flame/flame.h"

#include "base/shorten.h"
#include "tui/sheet/make.h"

struct flamer {
	struct sheet *sheet;
	struct pidx_report *report;
	struct writer writer;
	struct flame flame;
	const char *zoom; /* the steps that no frame has taken yet */
	vec_u64 ids;	  /* of the frames above, by depth */
	struct text name;
};

static void flamer_deinit(struct flamer *f)
{
	names_deinit(&f->writer.names);
	flame_deinit(&f->flame);
	vec_deinit(&f->ids);
	text_deinit(&f->name);
}

static struct pidx_error *add_line(struct flamer *f, struct sheet_line line,
				   const struct pidx_branch *branch)
{
	struct sheet *sheet = f->sheet;

	f->name.size = 0;
	flame_put_figures(&f->flame, f->report, flame_total(f->report, branch, line.depth),
			  &f->name);
	TRY(sheet_new_cells(sheet, &line));
	line.cells[0] = sheet_escape(sheet, text_string(&f->name));
	TRY(vec_resize(&f->ids, line.depth + 1));
	line.id = sheet_id(line.depth ? f->ids.at[line.depth - 1] : 0, line.name);
	line.id = f->ids.at[line.depth] = sheet_id(line.id, line.function ? line.function : "");
	return sheet_add_line(sheet, line);
}

static enum tone tone_of_frame(const struct pidx_report *report, const struct pidx_label *label,
			       struct pidx_weight weight)
{
	if (label->matches)
		return TONE_OF_MATCH;
	/* Less than a twentieth is not worth a colour. */
	if (report->compares)
		return weight.after > weight.before + weight.before / 20  ? TONE_OF_GROWN
		       : weight.before > weight.after + weight.after / 20 ? TONE_OF_SHRUNK
									  : TONE_OF_UNNAMED;
	if (!label->name || !label->binary || label->in_kernel)
		return label->in_kernel ? TONE_OF_KERNEL : TONE_OF_UNNAMED;
	return TONE_OF_BINARY + (unsigned)(sheet_id(0, label->binary) % (TONES - TONE_OF_BINARY));
}

static bool has_twin(struct flamer *f, const struct pidx_branch *branch)
{
	const char *name = (const char *)names_get(&f->writer.names, branch->labels[0]).data;

	for (uint32_t i = 0; branch->parent && i < branch->parent->child_count; i++) {
		const struct pidx_branch *other = &branch->parent->children[i];

		if (other != branch &&
		    !strcmp(name, (const char *)names_get(&f->writer.names, other->labels[0]).data))
			return true;
	}
	return false;
}

static const char *zoom_step(struct flamer *f, const struct pidx_branch *branch, uint32_t number,
			     const struct pidx_label *label)
{
	struct text *out = &f->sheet->scratch;

	if (f->zoom && *f->zoom) {
		size_t length = strcspn(f->zoom, ";");

		text_append(out, f->zoom, length);
		f->zoom += length + (f->zoom[length] != 0);
	} else if (!number && label->exact_name && has_twin(f, branch)) {
		text_escape(out, label->exact_name, ESCAPE_FOLDED);
	} else {
		names_put(&f->writer.names, branch->labels[number], out);
	}
	return sheet_take(f->sheet);
}

static const char *brief_name(struct sheet *sheet, const char *name)
{
	SCOPED(short_forms_deinit) struct short_forms forms = { .name = name };

	for (const char *form; (form = short_forms_next(&forms));)
		text_set(&sheet->scratch, "%s", form);
	return sheet->scratch.size ? sheet_take(sheet) : name;
}

static struct pidx_error *add_box(struct flamer *f, const struct box *box)
{
	const struct pidx_branch *branch = box->branch;

	for (uint32_t i = 0; i < branch->length; i++) {
		struct pidx_label label = pidx_report_label(f->report, branch->labels[i]);
		struct sheet_line line = { .start = box->start,
					   .breadth = flame_breadth(f->report, branch->total),
					   .depth = (uint32_t)box->depth + i,
					   .tone = tone_of_frame(f->report, &label, branch->total),
					   .is_inlined = label.inlined };

		line.name = sheet_escape(f->sheet, label_text(label, NAME_PLAIN, &f->name));
		line.brief_name = brief_name(f->sheet, line.name);
		line.binary = sheet_escape(f->sheet, label.binary);
		line.dso = sheet_keep(f->sheet, label.binary);
		line.function = sheet_keep(f->sheet, label.exact_name);
		line.zoom_step = zoom_step(f, branch, i, &label);
		TRY(add_line(f, line, branch));
	}
	return NULL;
}

struct pidx_error *sheet_of_flame(struct sheet *sheet, struct pidx_report *report, const char *zoom)
{
	SCOPED(flamer_deinit)
	struct flamer f = { sheet, report, { .report = report }, .zoom = zoom };

	TRY(names_init(&f.writer.names, report, NAME_PLAIN, ESCAPE_FOLDED));
	TRY(flame_lay_out(&f.flame, &f.writer));
	if (!f.flame.whole)
		return error_no_match("what is selected has no weight");
	TRY(sheet_add_column(sheet, "weight", ""));
	TRY(add_line(&f,
		     (struct sheet_line){ .name = "all",
					  .brief_name = "all",
					  .breadth = f.flame.whole,
					  .tone = TONE_OF_UNNAMED },
		     report->tables->rows->tree));
	vec_each(box, &f.flame.boxes)
		TRY(add_box(&f, box));
	TRY(names_check(&f.writer.names));
	return text_check(&f.name);
}
