#include "symbols/standing.h"

#include "base/birth.h"
#include "symbols/layout.h"

#include <fcntl.h>
#include <sys/sysmacros.h>

/* What all candidates together say of the recorded build-id, which perf may have read from a path.
 */
struct inquiry {
	const struct finder *finder;
	const struct binary *binary;
	const candidates *all;
	const struct elf_file *at_path;
	const struct elf_file *overwritten; /* the mapped inode, if it was written while perf ran */
	bool maybe_overwritten, id_of_other_file;
	bool id_of_successor; /* that other file took the place of the one that ran */
};

/* Overlay file systems put their own bits above an inode's number. */
bool is_mapped_inode(const struct binary *binary, const struct elf_file *file)
{
	const struct mapped_file *mapped = &binary->file;

	return mapped->inode && (uint32_t)mapped->inode == (uint32_t)file->mapped.status.st_ino &&
	       (!mapped->generation || !file->generation ||
		(uint32_t)mapped->generation == file->generation);
}

bool is_same_build(const struct elf_file *ran, const struct elf_file *file)
{
	return build_id_equal(&ran->build_id, &file->build_id) && layout_is_same(ran, file);
}

/* Without an inode, the file may be a copy, whose change time says nothing. */
static uint64_t last_written(const struct binary *binary, const struct elf_file *file)
{
	return binary->file.inode ? dates_last_written(&file->mapped.status)
				  : nanoseconds_of(file->mapped.status.st_mtim);
}

static uint64_t latest_mapping_date(const struct inquiry *inquiry)
{
	const struct binary *binary = inquiry->binary;
	const struct recording_dates *dates = &inquiry->finder->dates;
	bool dated = (binary->file.inode || binary->file.build_id.size) && !binary->injected;

	return dated ? dates_latest(dates, binary->time) : dates->end;
}

/* Times prove nothing. A late one only makes the samples decide. */
static bool written_since_mapped(const struct inquiry *inquiry, const struct elf_file *file)
{
	return last_written(inquiry->binary, file) > latest_mapping_date(inquiry);
}

/* Dates are known only roughly, and a short run may end within the margin. */
static bool written_about_then(const struct inquiry *inquiry, const struct elf_file *file)
{
	const struct binary *binary = inquiry->binary;
	uint64_t earliest = dates_earliest(&inquiry->finder->dates, binary->time),
		 written = last_written(binary, file);

	return earliest && binary->time && !binary->injected && is_mapped_inode(binary, file) &&
	       written > earliest && written <= latest_mapping_date(inquiry);
}

static bool existed_by_the_end(const struct inquiry *inquiry, const struct elf_file *file)
{
	struct timespec birth;

	return !file_birth(AT_FDCWD, file->path, &birth) ||
	       nanoseconds_of(birth) <= inquiry->finder->dates.end;
}

/* perf links a file into its cache, unless that is on another device or the file is another's. */
static bool is_link_in_cache(const struct binary *binary, const struct elf_file *file)
{
	const struct stat *entry = &file->mapped.status;
	struct stat original;

	return entry->st_dev == makedev(binary->file.major, binary->file.minor) &&
	       (stat(binary->path, &original) || original.st_uid == entry->st_uid);
}

/* Whether perf can have read the build-id from this very file. */
static bool gave_the_id(const struct inquiry *inquiry, const struct candidate *one)
{
	return inquiry->finder->same_host &&
	       (one->lead == LEAD_PATH ||
		(one->lead == LEAD_CACHE && is_link_in_cache(inquiry->binary, one->file))) &&
	       existed_by_the_end(inquiry, one->file);
}

static bool is_at_path(const struct inquiry *inquiry, const struct elf_file *file)
{
	return inquiry->at_path && inquiry->at_path->stamp == file->stamp;
}

/*
 * Whether the file came into its folder after the mapping: at the path, or, once it has left that,
 * in perf's cache. A container's namesake on the host was there all along.
 */
static bool is_successor(const struct inquiry *inquiry, const struct candidate *one)
{
	const struct binary *binary = inquiry->binary;
	const struct stat *status = &one->file->mapped.status;
	uint64_t mapped = dates_earliest(&inquiry->finder->dates, binary->time);
	SCOPED_TEXT path = { 0 };
	struct stat folder;

	return (one->lead == LEAD_PATH || !is_at_path(inquiry, one->file)) &&
	       status->st_dev == makedev(binary->file.major, binary->file.minor) &&
	       nanoseconds_of(status->st_ctim) > mapped &&
	       !stat(path_folder(&path, one->file->path), &folder) &&
	       nanoseconds_of(folder.st_mtim) > mapped;
}

static void examine_id(struct inquiry *inquiry, const rejections *rejected)
{
	const struct binary *binary = inquiry->binary;
	bool confirmed = false;

	vec_each(one, inquiry->all) {
		if (!build_id_equal(&one->file->build_id, &binary->build_id))
			continue;
		if (is_mapped_inode(binary, one->file)) {
			confirmed = true;
			inquiry->maybe_overwritten |= written_about_then(inquiry, one->file);
			if (written_since_mapped(inquiry, one->file) &&
			    last_written(binary, one->file) <= inquiry->finder->dates.end)
				inquiry->overwritten = one->file;
		} else if (binary->file.inode && gave_the_id(inquiry, one)) {
			inquiry->id_of_other_file = true;
			inquiry->id_of_successor |= is_successor(inquiry, one);
		}
	}
	inquiry->id_of_other_file &= !confirmed;
	inquiry->id_of_successor &= !confirmed;
	vec_each(rejection, rejected)
		inquiry->id_of_other_file |=
			build_id_equal(&rejection->build_id, &binary->build_id);
}

static bool fits_machine(const struct inquiry *inquiry, const struct elf_file *file)
{
	const struct arch *origin = inquiry->finder->arch;

	/* A 32-bit process has a vdso of its own. Only on ppc64 has a 64-bit one been put so low.
	 */
	if (inquiry->binary->low && elf_word_size(file) == 8 && file->arch != &arch_ppc64)
		return false;
	return !origin || !file->arch || strcmp(origin->family, file->arch->family) == 0;
}

/* Two files without a build-id may differ in nothing but their symbols. */
static bool are_alike(const struct elf_file *a, const struct elf_file *b)
{
	return is_same_build(a, b) &&
	       (a->build_id.size || !a->has_symtab || !b->has_symtab ||
		(a->mapped.bytes.size == b->mapped.bytes.size &&
		 memcmp(a->mapped.bytes.data, b->mapped.bytes.data, a->mapped.bytes.size) == 0));
}

/* Whether another build has the same claim: the build-id, or else the name. */
static bool has_rival(const struct inquiry *inquiry, const struct candidate *one)
{
	vec_each(other, inquiry->all) {
		bool same_claim =
			inquiry->binary->build_id.size
				? build_id_equal(&other->file->build_id, &one->file->build_id)
				: other->by_name && one->by_name;

		if (same_claim && other->file->stamp != one->file->stamp &&
		    other->file->has_code >= one->file->has_code &&
		    fits_machine(inquiry, other->file) && !are_alike(one->file, other->file))
			return true;
	}
	return false;
}

static void stand(struct candidate *one, enum standing standing, const char *doubt)
{
	if (standing > one->standing) {
		one->standing = standing;
		one->doubt = doubt;
	}
}

/* A new build can keep the instructions of a few loops in place, but hardly those of the callers.
 */
static void stand_as_changed(const struct inquiry *inquiry, const struct elf_file *changed,
			     struct candidate *one)
{
	bool modified =
		nanoseconds_of(changed->mapped.status.st_mtim) > latest_mapping_date(inquiry);

	stand(one, modified && one->lead != LEAD_USER ? STANDING_NEEDS_CALLS : STANDING_NEEDS_FIT,
	      modified ? "it was written or touched after it was mapped"
		       : "it or its attributes changed after it was mapped");
}

/* BOLT gives all its outputs the build-id of its input. */
static void rank_by_shared_id(const struct inquiry *inquiry, struct candidate *one, bool in_place)
{
	struct section note;
	bool rewritten = elf_find_section(one->file, ".note.bolt_info", &note);

	if (in_place && !written_since_mapped(inquiry, one->file))
		return;
	if (rewritten && one->lead == LEAD_CACHE && !in_place) {
		SCOPED(release_memory) char *entry = realpath(one->file->path, NULL);

		if (entry && !strstr(entry, inquiry->binary->path))
			stand(one, STANDING_REFUSED,
			      "another output of BOLT, with the same build-id");
	}
	if (rewritten || has_rival(inquiry, one))
		stand(one, STANDING_NEEDS_FIT, "other builds have the same build-id");
}

/* The user gave it, from another place than the path, and gave no other build of that name. */
static bool is_the_users_choice(const struct inquiry *inquiry, const struct candidate *one)
{
	vec_each(other, inquiry->all)
		if (other->by_name && other->file->has_code &&
		    !build_id_equal(&other->file->build_id, &one->file->build_id))
			return false;
	return (one->lead == LEAD_USER || one->by_id) && !is_at_path(inquiry, one->file);
}

static void rank_with_id(const struct inquiry *inquiry, struct candidate *one)
{
	const struct binary *binary = inquiry->binary;
	bool mapped = is_mapped_inode(binary, one->file);

	if (binary->kind != BINARY_FILE)
		return;
	rank_by_shared_id(inquiry, one,
			  mapped || (!binary->file.inode && is_at_path(inquiry, one->file)));
	if (!binary->id_from_path)
		return;
	if (!mapped || written_since_mapped(inquiry, one->file))
		stand(one, STANDING_PLAUSIBLE, NULL);
	if (inquiry->overwritten)
		stand_as_changed(inquiry, inquiry->overwritten, one);
	if (inquiry->id_of_successor && !is_the_users_choice(inquiry, one))
		stand(one, STANDING_REFUSED,
		      "replaced during the recording, whose build-id is therefore the new file's");
	if (inquiry->id_of_other_file && !mapped)
		stand(one, STANDING_NEEDS_CALLS,
		      "perf read this build-id after the run, from another file than was mapped");
}

/* The id that perf read from the path is not that of a container's file, or of a replaced one. */
static void rank_with_other_id(const struct inquiry *inquiry, struct candidate *one)
{
	const struct binary *binary = inquiry->binary;
	bool may_be_wrong = binary->id_from_path && !is_at_path(inquiry, one->file);

	if (may_be_wrong && inquiry->finder->same_host && is_mapped_inode(binary, one->file) &&
	    !written_since_mapped(inquiry, one->file))
		stand(one, STANDING_PLAUSIBLE,
		      "it is the inode that was mapped, but perf read another file's build-id");
	else if (may_be_wrong && inquiry->id_of_other_file && one->lead == LEAD_USER)
		stand(one, STANDING_NEEDS_CALLS, "perf read another file's build-id");
	else
		stand(one, STANDING_REFUSED, NULL);
}

static void rank_without_id(const struct inquiry *inquiry, struct candidate *one)
{
	const struct binary *binary = inquiry->binary;
	bool mapped = is_mapped_inode(binary, one->file);
	bool here = one->lead != LEAD_USER || is_at_path(inquiry, one->file);

	if (one->lead == LEAD_KERNEL)
		return;
	stand(one, STANDING_PLAUSIBLE, "the recording has no build-id for it");
	if (one->lead == LEAD_BUILD_ID)
		stand(one, STANDING_REFUSED, "the recording has no build-id to check it by");
	if (here && !mapped && binary->file.inode)
		stand(one, one->lead == LEAD_USER ? STANDING_NEEDS_CALLS : STANDING_REFUSED,
		      "not the recorded inode, and the recording has no build-id for it");
	if (one->lead != LEAD_USER && !binary->file.inode && !inquiry->finder->same_host)
		stand(one, STANDING_REFUSED,
		      "the recording is from another machine, and has no build-id for it");
	if ((mapped || one->lead != LEAD_USER) && written_since_mapped(inquiry, one->file))
		stand_as_changed(inquiry, one->file, one);
	if (!mapped && binary->doubtful)
		stand(one, STANDING_NEEDS_CALLS, "several files were mapped from this path");
	if (!mapped && has_rival(inquiry, one))
		stand(one, STANDING_NEEDS_CALLS, "one of several builds of that name");
}

static void rank(const struct inquiry *inquiry, const rejections *rejected, struct candidate *one)
{
	const struct binary *binary = inquiry->binary;
	bool has_id = binary->build_id.size,
	     same_id = build_id_equal(&binary->build_id, &one->file->build_id);

	one->standing = STANDING_PROVEN;
	one->doubt = NULL;
	if (!has_id)
		rank_without_id(inquiry, one);
	else
		(same_id ? rank_with_id : rank_with_other_id)(inquiry, one);
	if ((!has_id || !same_id || binary->low) && !fits_machine(inquiry, one->file))
		stand(one, STANDING_REFUSED, "made for another architecture");
	/* Recordings that are made up, not made by a kernel, have neither inodes nor true lengths.
	 */
	if (one->standing != STANDING_PROVEN && binary->file.inode && one->file->has_code &&
	    !layout_fits_mapping(one->file, binary))
		stand(one, STANDING_NEEDS_FIT, "its segments are not what was mapped");
	if (inquiry->maybe_overwritten || (!has_id && written_about_then(inquiry, one->file)))
		stand(one, STANDING_NEEDS_NO_MISS,
		      "it was written at about the time when it was mapped");
	vec_each(rejection, rejected)
		if (rejection->stamp == one->file->stamp)
			stand(one, STANDING_REFUSED, rejection->reason);
}

static unsigned merit(const struct binary *binary, const struct candidate *one)
{
	return (unsigned)one->file->has_code << 8 |
	       (unsigned)is_mapped_inode(binary, one->file) << 7 |
	       (STANDING_REFUSED - one->standing) << 1 | layout_fits_mapping(one->file, binary);
}

struct candidate *standing_rank(const struct finder *finder, const struct binary *binary,
				const rejections *rejected, candidates *all)
{
	struct inquiry inquiry = { .finder = finder, .binary = binary, .all = all };
	struct candidate *best = NULL;

	vec_each(one, all)
		if (one->lead == LEAD_PATH)
			inquiry.at_path = one->file;
	if (binary->id_from_path && binary->build_id.size)
		examine_id(&inquiry, rejected);
	vec_each(one, all) {
		rank(&inquiry, rejected, one);
		if (!one->evidence_only && one->standing != STANDING_REFUSED &&
		    (!best || merit(binary, one) > merit(binary, best)))
			best = one;
	}
	return best;
}
