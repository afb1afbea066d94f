/* The format text, with its folded stacks. */
#include "output/flame/flame_writers.h"
#include "output/flame/folded.h"
#include "output/script/script.h"
#include "output/text/text_table.h"

static void put_folded_line(struct writer *writer, const struct folded_line *line)
{
	struct text *out = &writer->sink.text;

	text_append(out, line->stack.data, line->stack.size);
	text_putc(out, ' ');
	if (writer->report->compares) {
		put_number(out, line->base, 0);
		text_putc(out, ' ');
	}
	put_number(out, line->weight, 0);
	text_putc(out, '\n');
}

static struct pidx_error *write_folded(struct writer *writer)
{
	TRY(names_init(&writer->names, writer->report, NAME_PLAIN, ESCAPE_FOLDED));
	return folded_walk(writer, ";", put_folded_line);
}

const struct format format_text = { .write = { [SHAPE_TABLES] = write_text_tables,
					       [SHAPE_SAMPLES] = write_script,
					       [SHAPE_FOLDED] = write_folded,
					       [SHAPE_FLAMEGRAPH] = write_flame_svg },
				    .list_fields = script_list_fields };
