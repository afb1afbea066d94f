/* Reading tarballs. A member's name is only ever a label: nothing is created under it. */
#include "base/growth.h"
#include "base/on_demand.h"
#include "base/text.h"
#include "symbols/catalog.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <unistd.h>

#define FUNCTIONS(each)                                                                            \
	each(archive_read_new) each(archive_read_free) each(archive_read_support_filter_gzip)      \
		each(archive_read_support_filter_bzip2) each(archive_read_support_filter_xz) each( \
			archive_read_support_filter_zstd) each(archive_read_support_format_tar)    \
			each(archive_read_support_format_zip) each(archive_read_open_filename)     \
				each(archive_read_next_header) each(archive_read_data)             \
					each(archive_error_string) each(archive_entry_pathname)    \
						each(archive_entry_filetype)

/* Members start at a multiple of any page size, so that each can be mapped alone. */
enum {
	BLOCK = 1 << 16,
	HEADER = 512,
	MOST_RATIO = 100
};

struct reader {
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	struct archive *archive;
	uint64_t packed, unpacked;
	locale_t utf8, former;
};

static void reader_deinit(struct reader *reader)
{
	if (reader->archive)
		reader->call.archive_read_free(reader->archive);
	if (reader->utf8) {
		uselocale(reader->former);
		freelocale(reader->utf8);
	}
}

static struct pidx_error *failure(const struct reader *reader)
{
	const char *cause = reader->call.archive_error_string(reader->archive);

	return error_new("not a folder, an ELF file or a whole archive: %s",
			 cause ? cause : "unreadable");
}

static struct pidx_error *count_unpacked(struct reader *reader, uint64_t size)
{
	reader->unpacked += size;
	return growth_check(reader->packed, reader->unpacked, MOST_RATIO);
}

static struct pidx_error *copy_member(struct reader *reader, struct place *member)
{
	char buffer[BLOCK];
	la_ssize_t got;

	if (lseek(member->fd, (off_t)member->offset, SEEK_SET) < 0)
		return error_system("cannot unpack it");
	while ((got = reader->call.archive_read_data(reader->archive, buffer, sizeof(buffer))) >
	       0) {
		TRY(count_unpacked(reader, (uint64_t)got));
		member->size += (uint64_t)got;
		TRY(file_write_all(member->fd, buffer, (size_t)got));
	}
	return got < 0 ? failure(reader) : NULL;
}

struct pidx_error *archive_list(struct catalog *catalog, const char *path, archive_visitor *visit)
{
	SCOPED(reader_deinit) struct reader reader = { 0 };
	SCOPED_TEXT label = { 0 };
	struct archive_entry *entry;
	struct stat status;
	int result;

	if (stat(path, &status))
		return error_system("cannot examine it");
	TRY(on_demand_load("libarchive.so.13", FUNCTIONS(ON_DEMAND_NAME), &reader.call));
	/* libarchive gives names in the thread's encoding, and none that this cannot spell. */
	reader.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	reader.former = uselocale(reader.utf8);
	reader.packed = (uint64_t)status.st_size;
	reader.archive = reader.call.archive_read_new();
	if (!reader.archive)
		return error_no_memory();
	/* Not all filters: for some, libarchive runs a program of that name. */
	reader.call.archive_read_support_filter_gzip(reader.archive);
	reader.call.archive_read_support_filter_bzip2(reader.archive);
	reader.call.archive_read_support_filter_xz(reader.archive);
	reader.call.archive_read_support_filter_zstd(reader.archive);
	reader.call.archive_read_support_format_tar(reader.archive);
	reader.call.archive_read_support_format_zip(reader.archive);
	if (reader.call.archive_read_open_filename(reader.archive, path, BLOCK) < ARCHIVE_WARN)
		return failure(&reader);

	for (uint64_t stamp = file_stamp(&status);
	     (result = reader.call.archive_read_next_header(reader.archive, &entry)) ==
		     ARCHIVE_OK ||
	     result == ARCHIVE_WARN;
	     stamp++) {
		const char *name = reader.call.archive_entry_pathname(entry);
		struct place member = { .member = true,
					.fd = catalog->scratch_fd,
					.offset = catalog->scratch_size,
					.stamp = stamp };

		TRY(count_unpacked(&reader, HEADER + (name ? strlen(name) : 0)));
		if (reader.call.archive_entry_filetype(entry) != AE_IFREG)
			continue;
		/* One whose name is damaged can still be found by its build-id. */
		member.path = text_set(&label, "%s/%s", path, name ? name : "?");
		TRY(copy_member(&reader, &member));
		catalog->scratch_size += (member.size + BLOCK - 1) / BLOCK * BLOCK;
		TRY(visit(catalog, member));
	}
	return result == ARCHIVE_EOF ? NULL : failure(&reader);
}
