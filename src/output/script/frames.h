/* An address and what lies there, as `perf script` prints them. */
#pragma once

#include "output/samples/listing.h"
#include "output/script/fields.h"

/* Where `perf record` found the kernel's image, if it did. */
struct kernel_image {
	const char *build_id, *path;
};

struct frame_form {
	unsigned fields;
	bool is_unwound; /* perf then gives a caller's address as the last byte of its call */
	const struct kernel_image *kernel;
};

/* `out` starts as zeroes. Its strings lie in the arena. */
MUST struct pidx_error *kernel_image_find(const struct pidx_index *index, struct arena *arena,
					  struct kernel_image *out);
/* The line of a frame in a stack, without its start and its end. */
void put_script_frame(struct pidx_label label, struct frame_form form, struct text *out);
/* What follows the address of a sample without a stack. */
void put_script_place(const struct pidx_report *report, const struct pidx_sample *sample,
		      struct frame_form form, struct text *out);
