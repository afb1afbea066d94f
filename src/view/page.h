/* The files of pview's page, which are compiled in. */
#pragma once

struct page_file {
	const char *name, *type, *text;
};

/* NULL if there is none. The empty name is the page itself. */
const struct page_file *page_find(const char *name);
