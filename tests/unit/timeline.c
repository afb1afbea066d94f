/* The timeline with its adjustments, against a model that keeps every byte of every process. */
#include "unit.h"

#include "timeline/timeline.h"

enum {
	ADDRESSES = 48,
	PIDS = 4,
	STEPS = 40,
	FILES = 3,
	MOST_SPECS = 8
};

struct byte {
	char file; /* a letter, or 0 */
	uint64_t offset;
};

struct model {
	struct byte after_step[STEPS + 1][PIDS][ADDRESSES];
	struct byte adjusted[PIDS][ADDRESSES];
	bool by_pid[PIDS][ADDRESSES];
	char specs[MOST_SPECS][64];
	const char *spec_list[MOST_SPECS];
	size_t spec_count;
};

static void invent_adjustments(struct model *model, uint64_t *random)
{
	for (uint64_t start = BELOW(12); model->spec_count < MOST_SPECS; start += BELOW(6)) {
		uint64_t length = 1 + BELOW(10), offset = BELOW(1000),
			 pid = BELOW(2) ? PIDS : BELOW(PIDS);
		char file = (char)('p' + BELOW(3)), *spec = model->specs[model->spec_count];
		int used = snprintf(spec, sizeof(model->specs[0]), "%c@%d,%#x,%d", file, (int)start,
				    (int)length, (int)offset);

		if (start + length > ADDRESSES)
			break;
		if (pid < PIDS)
			snprintf(spec + used, sizeof(model->specs[0]) - (size_t)used, ",%d",
				 (int)pid);
		model->spec_list[model->spec_count++] = spec;
		for (; length; length--, start++, offset++) {
			for (uint64_t p = pid % PIDS; p < (pid < PIDS ? pid + 1 : PIDS); p++) {
				model->adjusted[p][start] = (struct byte){ file, offset };
				model->by_pid[p][start] = pid < PIDS;
			}
		}
	}
}

static struct change invent_change(struct model *model, size_t step, uint64_t *random)
{
	int32_t pid = (int32_t)BELOW(PIDS), parent = (pid + 1 + (int32_t)BELOW(PIDS - 1)) % PIDS;
	struct change change = { .moment = { 10 * step, 0 },
				 .pid = pid,
				 .tid = pid,
				 .kind = CHANGE_MAP,
				 .executable = true };
	struct byte *bytes = model->after_step[step][pid];
	uint64_t dice = BELOW(10);

	memcpy(model->after_step[step], model->after_step[step - 1], sizeof(model->after_step[0]));
	if (dice == 0) {
		change.kind = CHANGE_EXEC;
		memset(bytes, 0, ADDRESSES * sizeof(*bytes));
	} else if (dice < 3) {
		change.kind = CHANGE_FORK;
		change.parent_pid = change.parent_tid = parent;
		memcpy(bytes, model->after_step[step][parent], ADDRESSES * sizeof(*bytes));
		for (size_t at = 0; at < ADDRESSES; at++)
			if (bytes[at].file && model->by_pid[pid][at])
				bytes[at] = model->adjusted[pid][at];
	} else {
		change.start = BELOW(ADDRESSES);
		change.length = BELOW(ADDRESSES - change.start + 1) / (1 + BELOW(3));
		change.file_offset = BELOW(1000);
		change.subject = (uint32_t)BELOW(FILES);
		for (uint64_t i = 0, at = change.start; i < change.length; i++, at++)
			bytes[at] = model->adjusted[pid][at].file
					    ? model->adjusted[pid][at]
					    : (struct byte){ (char)('a' + change.subject),
							     change.file_offset + i };
	}
	return change;
}

static void add_files(struct recording *recording)
{
	for (int i = 0; i < FILES; i++) {
		struct mapped_file file = { 0 };
		struct file_entry *entry;

		ok(strings_add(&recording->sideband.names, (char[]){ '/', (char)('a' + i), 0 },
			       &file.name));
		ok(dict_get(&recording->sideband.files, &file, &entry));
	}
}

static void check_process(const struct timeline *timeline, int32_t pid, uint64_t time,
			  const struct byte *want)
{
	struct period valid = { .until = { UINT64_MAX, 0 } };
	struct address_space space =
		timeline_space(timeline, pid, (struct moment){ time, 1 }, &valid);

	assert_true(period_holds(&valid, (struct moment){ time, 1 }));
	for (uint64_t at = 0; at < ADDRESSES; at++) {
		uint32_t number = timeline_mapping(space.mappings, at);
		const struct mapping *mapping = &timeline->mappings.at[number];

		assert_int_equal(number ? timeline->binaries.list.at[mapping->binary].name[0] : 0,
				 want[at].file);
		assert_int_equal(number ? at - mapping->start + mapping->offset : 0,
				 want[at].offset);
	}
}

PROPERTY(mappings_and_adjustments_follow_the_model, 150)
{
	SCOPED(recording_deinit) struct recording recording = { 0 };
	SCOPED(adjustments_deinit) struct adjustments adjustments = { 0 };
	SCOPED(timeline_deinit) struct timeline timeline = { 0 };
	struct model model = { 0 };

	if (BELOW(4))
		invent_adjustments(&model, random);
	ok(adjustments_parse(&adjustments, model.spec_list, model.spec_count));
	add_files(&recording);
	for (size_t step = 1; step <= STEPS; step++) {
		size_t other = BELOW(step);
		struct change change = invent_change(&model, step, random);

		/* The file has them in any order. */
		ok(vec_push(&recording.sideband.changes, change));
		recording.sideband.changes.at[step - 1] = recording.sideband.changes.at[other];
		recording.sideband.changes.at[other] = change;
	}
	ok(timeline_sort(&timeline, &recording));
	ok(timeline_replay(&timeline, &recording, &adjustments, NULL, 0));
	for (size_t step = 0; step <= STEPS; step++)
		for (int32_t pid = 0; pid < PIDS; pid++)
			check_process(&timeline, pid, 10 * step + BELOW(10),
				      model.after_step[step][pid]);
}

static size_t depth_of(const struct range *root, uint64_t address)
{
	size_t depth = 0;

	for (; root && (address < root->start || address >= root->end); depth++)
		root = address < root->start ? root->lower : root->higher;
	return depth;
}

TEST(ten_thousand_adjustments_of_one_mapping_keep_lookups_shallow)
{
	enum {
		COUNT = 10000
	};
	SCOPED(recording_deinit) struct recording recording = { 0 };
	SCOPED(adjustments_deinit) struct adjustments adjustments = { 0 };
	SCOPED(timeline_deinit) struct timeline timeline = { 0 };
	SCOPED_ARENA arena = { 0 };
	const char **specs;
	struct period valid = { 0 };
	size_t steps = 0;

	ok(arena_new(&arena, &specs, COUNT));
	for (int i = 0; i < COUNT; i++)
		ok(arena_printf(&arena, &specs[i], "object@%d,1,%d", 2 * i, 7 * i));
	ok(adjustments_parse(&adjustments, specs, COUNT));
	add_files(&recording);
	ok(vec_push(&recording.sideband.changes,
		    (struct change){ .kind = CHANGE_MAP, .length = 2ULL * COUNT }));
	ok(timeline_sort(&timeline, &recording));
	ok(timeline_replay(&timeline, &recording, &adjustments, NULL, 0));
	const struct range *root =
		timeline_space(&timeline, 0, (struct moment){ 1, 1 }, &valid).mappings;

	for (uint64_t at = 0; at < 2ULL * COUNT; at++) {
		assert_int_equal(timeline.mappings.at[timeline_mapping(root, at)].offset,
				 at % 2 ? 0 : 7 * at / 2);
		steps += depth_of(root, at);
	}
	assert_true(steps / (2ULL * COUNT) < 30);
}
