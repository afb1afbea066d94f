/* A file that may be the one that a binary ran from, and what is known for and against it. */
#pragma once

#include "base/vec.h"
#include "symbols/elf_file.h"

/* How it was found. */
enum lead {
	LEAD_PATH,     /* at the recorded path on this machine */
	LEAD_PROCESS,  /* through a process that still runs */
	LEAD_USER,     /* in a place that an option gave */
	LEAD_CACHE,    /* in perf's build-id cache */
	LEAD_BUILD_ID, /* by its build-id, anywhere else */
	LEAD_DEBUGLINK,
	LEAD_KERNEL, /* the vdso of the very kernel that was recorded */
};

/* What the samples must still show before the file gives names. The best comes first. */
enum standing {
	STANDING_PROVEN,	/* only that they do not contradict it */
	STANDING_PLAUSIBLE,	/* the same, but it is not verified by that */
	STANDING_NEEDS_NO_MISS, /* that next to none misfits */
	STANDING_NEEDS_FIT,	/* that, and that several fit */
	STANDING_NEEDS_CALLS,	/* that their return addresses fit it */
	STANDING_REFUSED,
};

struct candidate {
	struct elf_file *file;
	enum lead lead;
	bool by_name;	    /* under --symbol-path, where there may be namesakes */
	bool by_id;	    /* under --symbol-path, where its build-id led to it */
	bool evidence_only; /* it lies outside --symfs, and so gives no names */
	enum standing standing;
	const char
		*doubt; /* NULL if the build-id says it all: it is the recorded one, or it is not */
};

typedef VEC(struct candidate) candidates;
