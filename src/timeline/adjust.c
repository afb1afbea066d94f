#include "timeline/adjust.h"

#include "base/file.h"
#include "base/parse.h"
#include "base/text.h"

void adjustments_deinit(struct adjustments *adjustments)
{
	vec_deinit(&adjustments->list);
	arena_deinit(&adjustments->arena);
}

static struct pidx_error *parse_numbers(struct bytes rest, struct adjustment *adjustment)
{
	static const char *const names[] = { "START", "LENGTH", "OFFSET", "PID" };
	uint64_t numbers[COUNT_OF(names)] = { 0 };
	size_t count = 0;

	for (struct bytes field; parse_field(&rest, ',', &field); count++) {
		if (count == COUNT_OF(names))
			return error_usage("there is a field after PID");
		if (!parse_number(field, &numbers[count]))
			return error_usage("%s '%.*s' is not a number (hexadecimal needs 0x)",
					   names[count], BYTES_ARGUMENTS(field));
	}
	if (!numbers[1])
		return error_usage("LENGTH is missing or 0");
	if (numbers[1] > UINT64_MAX - numbers[0] || numbers[1] > UINT64_MAX - numbers[2])
		return error_usage("LENGTH reaches past the end of the address space");
	if (numbers[3] > INT32_MAX)
		return error_usage("PID is too large");
	adjustment->start = numbers[0];
	adjustment->end = numbers[0] + numbers[1];
	adjustment->file_offset = numbers[2];
	adjustment->pid = count > 3 ? (int32_t)numbers[3] : ADJUST_EVERY_PROCESS;
	return NULL;
}

static struct pidx_error *add_spec(struct adjustments *adjustments, struct bytes spec)
{
	const uint8_t *at = memrchr(spec.data, '@', spec.size);
	struct adjustment adjustment = { 0 };

	if (!at || at == spec.data)
		return error_usage("expected OBJECT@START,LENGTH[,OFFSET[,PID]]");
	size_t before = (size_t)(at - spec.data);
	struct bytes object = bytes_trim((struct bytes){ spec.data, before });
	struct bytes numbers = { at + 1, spec.size - before - 1 };

	parse_field(&(struct bytes){ numbers.data, numbers.size }, '#', &numbers);
	TRY(parse_numbers(numbers, &adjustment));
	TRY(arena_printf(&adjustments->arena, &adjustment.object, "%.*s", BYTES_ARGUMENTS(object)));
	TRY(arena_printf(&adjustments->arena, &adjustment.spec, "%s@%.*s", adjustment.object,
			 BYTES_ARGUMENTS(numbers)));
	return vec_push(&adjustments->list, adjustment);
}

static struct pidx_error *add_file(struct adjustments *adjustments, const char *path)
{
	SCOPED_TEXT text = { 0 };

	TRY(file_read_all(path, &text));
	struct lines lines = { .rest = { (uint8_t *)text.bytes, text.size } };

	TRY(lines_check(&lines));
	for (struct bytes line; lines_next(&lines, &line);)
		TRY(error_in(add_spec(adjustments, line), "%s: line %zu", path, lines.number));
	return NULL;
}

static int compare_adjustments(const void *first, const void *second)
{
	const struct adjustment *a = first, *b = second;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->start, b->start);
}

static struct pidx_error *check_overlaps(const struct adjustments *adjustments)
{
	vec_each(one, &adjustments->list) {
		const struct adjustment *other = adjustments_next(adjustments, one, one->end);

		if (!other && one->pid != ADJUST_EVERY_PROCESS)
			other = adjustments_first(adjustments, ADJUST_EVERY_PROCESS, one->start,
						  one->end);
		if (other)
			return error_usage("--map-adjust: %s overlaps %s", one->spec, other->spec);
	}
	return NULL;
}

struct pidx_error *adjustments_parse(struct adjustments *adjustments, const char *const *specs,
				     size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(error_in(specs[i][0] == '@' ? add_file(adjustments, specs[i] + 1)
						: add_spec(adjustments, bytes_of(specs[i])),
			     "--map-adjust %s", specs[i]));
	vec_sort(&adjustments->list, compare_adjustments);
	return check_overlaps(adjustments);
}

struct adjustment *adjustments_first(const struct adjustments *adjustments, int32_t pid,
				     uint64_t start, uint64_t end)
{
	size_t i = COUNT_BEFORE(adjustments->list.at, adjustments->list.count, one,
				one->pid < pid || (one->pid == pid && one->end <= start));

	if (i == adjustments->list.count)
		return NULL;
	struct adjustment *found = &adjustments->list.at[i];
	return found->pid == pid && found->start < end ? found : NULL;
}
