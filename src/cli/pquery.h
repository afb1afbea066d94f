/* What pquery has been asked, and where its answer goes. */
#pragma once

#include "base/staged.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/open_index.h"

/* Ends the program on a bad option. */
void request_read(struct request *request, int argc, char **argv);

struct destination {
	FILE *stream;
	struct staged file;
	char *linked; /* its path, if a link was named */
	bool is_pager;
};

/* Before the query: fits it and the style to the terminal, if that is where the answer goes. */
void destination_prepare(struct request *request);
/* A file gets no more permissions than `mode`. */
void destination_open(struct destination *destination, const struct request *request,
		      unsigned mode);
/* Consumes the error of writing, and ends the program if there is one. */
void destination_close(struct destination *destination, struct pidx_error *error);
