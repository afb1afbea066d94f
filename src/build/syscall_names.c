#include "build/syscall_names.h"

#include <inttypes.h>

enum {
	X32_BIT = 1 << 30, /* in the number of a call */
	FIRST_INNER_ERRNO = 512
};

struct pidx_error *syscall_tables_load(struct syscall_tables *tables)
{
	return on_demand_load("libseccomp.so.2", SECCOMP_FUNCTIONS(ON_DEMAND_NAME), tables);
}

/*
 * No file is needed for this. The kernel maps code of its own into every process, above 4 GB in one
 * of 64 bits. Without any mappings, as in a thread of the kernel, it is the kernel's.
 */
static uint8_t word_size_of(const struct arch *kernel, const struct timeline *timeline,
			    const struct range *mappings)
{
	const struct range *highest = ranges_up_to(mappings, UINT64_MAX);

	if (highest && highest->end > 1ULL << 32)
		return 8;
	if (!highest || kernel->word_size == 4)
		return kernel->word_size;
	for (const struct range *range = ranges_from(mappings, 0); range;
	     range = ranges_from(mappings, range->end)) {
		if (range->value == TIMELINE_GONE)
			continue;
		const char *name =
			timeline->binaries.list.at[timeline->mappings.at[range->value].binary].name;

		if (starts_with(name, "[vdso") || strcmp(name, "[sigpage]") == 0)
			return 4;
	}
	return 0;
}

uint32_t syscall_table_of(const struct arch *kernel, const struct timeline *timeline,
			  const struct range *mappings)
{
	/* The byte order changes no number. */
	static const struct {
		const struct arch *arch;
		uint32_t token;
	} tables[] = { { &arch_x86_64, SCMP_ARCH_X86_64 },   { &arch_i386, SCMP_ARCH_X86 },
		       { &arch_aarch64, SCMP_ARCH_AARCH64 }, { &arch_arm, SCMP_ARCH_ARM },
		       { &arch_ppc64, SCMP_ARCH_PPC64 },     { &arch_ppc32, SCMP_ARCH_PPC },
		       { &arch_s390x, SCMP_ARCH_S390X },     { &arch_riscv64, SCMP_ARCH_RISCV64 } };
	const struct arch *arch =
		kernel ? arch_relative(kernel, word_size_of(kernel, timeline, mappings)) : NULL;

	for (size_t i = 0; i < COUNT_OF(tables); i++)
		if (tables[i].arch == arch)
			return tables[i].token;
	return 0;
}

const char *syscall_name(const struct syscall_tables *tables, uint32_t table, int32_t number,
			 struct text *out)
{
	SCOPED(release_memory) char *name = NULL;

	if (number & X32_BIT && (table == SCMP_ARCH_X86 || table == SCMP_ARCH_X86_64))
		table = SCMP_ARCH_X32;
	/* The library has negative numbers of its own, and to it the table 0 is the host's. */
	if (tables->seccomp_syscall_resolve_num_arch && table && number >= 0)
		name = tables->seccomp_syscall_resolve_num_arch(table, number);
	return name ? text_set(out, "%s", name) : text_set(out, "syscall_%" PRId32, number);
}

/* The architectures that pidx knows share these numbers. The host need not be one of them. */
const char *errno_name(const struct arch *kernel, unsigned number, struct text *out)
{
	// clang-format off
	static const char *const names[] = {
		NULL, "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC",
		"EBADF", "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY",
		"EEXIST", "EXDEV", "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE",
		"ENOTTY", "ETXTBSY", "EFBIG", "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE",
		"EDOM", "ERANGE", "EDEADLK", "ENAMETOOLONG", "ENOLCK", "ENOSYS", "ENOTEMPTY",
		"ELOOP", NULL, "ENOMSG", "EIDRM", "ECHRNG", "EL2NSYNC", "EL3HLT", "EL3RST",
		"ELNRNG", "EUNATCH", "ENOCSI", "EL2HLT", "EBADE", "EBADR", "EXFULL", "ENOANO",
		"EBADRQC", "EBADSLT", NULL, "EBFONT", "ENOSTR", "ENODATA", "ETIME", "ENOSR",
		"ENONET", "ENOPKG", "EREMOTE", "ENOLINK", "EADV", "ESRMNT", "ECOMM", "EPROTO",
		"EMULTIHOP", "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ", "EBADFD", "EREMCHG",
		"ELIBACC", "ELIBBAD", "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART",
		"ESTRPIPE", "EUSERS", "ENOTSOCK", "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE",
		"ENOPROTOOPT", "EPROTONOSUPPORT", "ESOCKTNOSUPPORT", "EOPNOTSUPP", "EPFNOSUPPORT",
		"EAFNOSUPPORT", "EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN", "ENETUNREACH",
		"ENETRESET", "ECONNABORTED", "ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN",
		"ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT", "ECONNREFUSED", "EHOSTDOWN",
		"EHOSTUNREACH", "EALREADY", "EINPROGRESS", "ESTALE", "EUCLEAN", "ENOTNAM",
		"ENAVAIL", "EISNAM", "EREMOTEIO", "EDQUOT", "ENOMEDIUM", "EMEDIUMTYPE",
		"ECANCELED", "ENOKEY", "EKEYEXPIRED", "EKEYREVOKED", "EKEYREJECTED", "EOWNERDEAD",
		"ENOTRECOVERABLE", "ERFKILL", "EHWPOISON",
	};
	/* Tracepoints see these before the kernel restarts the call, or returns EINTR. */
	static const char *const inner[] = {
		"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK", [524 - FIRST_INNER_ERRNO] = "ENOTSUPP"
	};
	// clang-format on
	const char *name = kernel && number < COUNT_OF(names) ? names[number] : NULL;

	if (number - FIRST_INNER_ERRNO < COUNT_OF(inner))
		name = inner[number - FIRST_INNER_ERRNO];
	return name ? text_set(out, "%s", name) : text_set(out, "errno_%u", number);
}
