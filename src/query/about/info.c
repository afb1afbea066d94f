/* The summary, events and mappings of an index, as public results. */
#include "index/fields.h"
#include "lookup/source.h"
#include "query/report.h"
#include "query/select/events.h"

#include <pidx/about.h>
#include <sys/stat.h>

struct pidx_info pidx_index_info(const struct pidx_index *index)
{
	const struct index_summary *summary = &index->summary;

	return (struct pidx_info){ .recording = index_string(index, summary->source_path),
				   .options = index_string(index, summary->options),
				   .hostname = index_string(index, summary->hostname),
				   .os_release = index_string(index, summary->os_release),
				   .arch = index_string(index, summary->arch),
				   .header = index_string(index, summary->header),
				   .big_endian = summary->big_endian,
				   .format = INDEX_FORMAT,
				   .index_bytes = index->size,
				   .stacks = summary->stack_count,
				   .samples = summary->samples,
				   .processes = summary->processes,
				   .first_time = summary->first_time,
				   .last_time = summary->last_time,
				   .lost_records = summary->lost_records,
				   .lost_samples = summary->lost_samples,
				   .throttles = summary->throttles,
				   .event_count = index_count(index, ARRAY_EVENTS) };
}

struct pidx_event pidx_index_event(const struct pidx_index *index, size_t number)
{
	const struct index_event *event = &index->tables.events[number];

	return (struct pidx_event){ .name = index_string(index, event->name),
				    .total = event->total };
}

const struct pidx_index *pidx_index_input(const struct pidx_index *index, size_t number)
{
	return number < index->part_count ? index->parts[number].index : NULL;
}

bool pidx_index_predates_fields(const struct pidx_index *index)
{
	for (size_t i = 0; i < index->part_count; i++)
		if (index_predates_fields(index->parts[i].index))
			return true;
	return false;
}

int64_t pidx_index_file_time(const struct pidx_index *index)
{
	const char *path = index_string(index, index->summary.source_path);
	struct source_identity now = { 0 };
	struct stat status;

	if (stat(path, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return 0;
	pidx_error_free(source_identify(path, &now));
	return now.size == index->summary.source.size && now.hash == index->summary.source.hash
		       ? status.st_mtime
		       : 0;
}

bool pidx_event_is_called(const char *name, const char *list)
{
	return event_is_called(name, list);
}

struct pidx_index *pidx_report_index(const struct pidx_report *report)
{
	return ((const struct report *)report)->index;
}

unsigned pidx_report_jobs(const struct pidx_report *report)
{
	return ((const struct report *)report)->jobs.count;
}

size_t pidx_report_mapping_count(const struct pidx_report *report)
{
	const struct pidx_index *index = pidx_report_index(report);

	return index->tables.mappings && index->tables.binaries ? index_count(index, ARRAY_MAPPINGS)
								: 0;
}

struct pidx_mapping pidx_report_mapping(const struct pidx_report *report, size_t number)
{
	const struct pidx_index *index = pidx_report_index(report);
	const struct index_mapping *mapping = &index->tables.mappings[number];

	return (struct pidx_mapping){ index_string(index,
						   index->tables.binaries[mapping->binary].path),
				      mapping->offset, mapping->end - mapping->start };
}

struct pidx_error *pidx_report_function_sizes(const struct pidx_report *report, uint32_t *sizes)
{
	struct pidx_index *index = pidx_report_index(report);

	TRY(index_load(index, INDEX_NEEDS(CODE)));
	for (size_t i = 0; i < index_count(index, ARRAY_CODE); i++)
		if (index->tables.code[i].function < report->label_count)
			sizes[index->tables.code[i].function] = index->tables.code[i].size;
	return NULL;
}
