/* The things that code runs from, as far as the recording itself tells them apart. */
#pragma once

#include "perfdata/recording.h"

enum binary_kind {
	BINARY_NOWHERE, /* no mapping, or one without code to find */
	BINARY_FILE,
	BINARY_VDSO,
	/* In the kinds from here on, a place is known by its run-time address. */
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KERNEL_SYMBOL, /* a BPF program or a trampoline; its path is its one symbol */
	BINARY_ANONYMOUS,     /* one per process */
};

/* These exist in every set. */
enum {
	BINARY_UNKNOWN,
	BINARY_GUEST_KERNEL,
	BINARY_GUEST_USER,
	BINARIES_FIXED
};

struct binary {
	enum binary_kind kind;
	const char *name; /* as perf shows it */
	const char *path;
	struct build_id build_id;
	struct mapped_file file; /* as the mapping record gave it */
	int32_t pid, last_pid;	 /* the first and the last process to map it */
	/* Its first executable mapping. The kernel's file_offset is the address of `reference`. */
	uint64_t start, length, file_offset, time;
	const char *reference;
	bool id_from_path; /* the recorder read the build-id from the path, after the run */
	bool doubtful; /* its path named several files, and no build-id is known to be its own */
	bool low;      /* a vdso within 32 bits */
	bool injected; /* `perf inject --jit` made its file, after the run */
	bool named_by_user; /* in a map adjustment */
};

struct binary_entry {
	struct {
		uint64_t place; /* an inode, an address or a pid */
		uint32_t kind, name;
		struct build_id build_id;
	} key;
	uint32_t binary;
};

struct path_entry {
	uint32_t key;	 /* in sideband.names */
	uint32_t latest; /* the binary last seen under it */
	struct build_id build_id;
	bool ids_differ;
};

struct binaries {
	VEC(struct binary) list;
	DICT(struct binary_entry) by_key;
	DICT(struct path_entry) by_path;
	vec_u32 of_file; /* for each file of the side-band, once it is known */
	/* For each such file, or empty: if it is mapped after this time, it has been written since.
	 */
	vec_u64 rewritten_after;
	struct recording *recording;
	struct arena arena;
};

MUST struct pidx_error *binaries_init(struct binaries *binaries, struct recording *recording);
void binaries_deinit(struct binaries *binaries);
/* Call in time order. Gives BINARY_UNKNOWN for a kernel mapping that is to be ignored. */
MUST struct pidx_error *binaries_of_mapping(struct binaries *binaries, const struct change *change,
					    uint32_t *binary);
/* A KSYMBOL record inside another binary's mapping goes under that binary's name. */
MUST struct pidx_error *binaries_of_kernel_symbol(struct binaries *binaries,
						  const struct change *change, uint32_t inside,
						  uint32_t *binary);
/* For a process's code that no record maps. */
MUST struct pidx_error *binaries_of_moved_code(struct binaries *binaries, int32_t pid,
					       uint32_t *binary);
bool binaries_is_anonymous(const char *path, const struct build_id *id);
MUST struct pidx_error *binaries_of_object(struct binaries *binaries, const char *path,
					   uint32_t *binary);
/* After the last mapping: an object may have been needed before its file was mapped. */
void binaries_identify_objects(struct binaries *binaries);
