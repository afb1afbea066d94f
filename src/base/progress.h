/* Telling the caller how far long work has come. */
#pragma once

#include <stddef.h>

struct progress {
	void (*report)(void *context, const char *stage, double done); /* may be NULL */
	void *context;
};

static inline void progress_report(const struct progress *progress, const char *stage, size_t done,
				   size_t total)
{
	if (progress->report)
		progress->report(progress->context, stage,
				 total ? (double)done / (double)total : 1);
}
