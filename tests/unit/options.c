/* What must hold for every entry of the option table, whoever adds one. */
#include "unit.h"

#include "base/parse.h"
#include "options/take.h"

static const enum option_user users[] = {
	FOR_PQUERY, FOR_HTTP,	FOR_PVIEW,  FOR_PIDX,  FOR_BUILD,
	FOR_INFO,   FOR_HEALTH, FOR_VERIFY, FOR_CACHE, FOR_RECORD
};

static bool has_name(const struct option_entry *entry, struct bytes name)
{
	for (struct bytes rest = bytes_of(entry->names); rest.size;) {
		struct bytes own = parse_word(&rest);

		if (own.size == name.size && memcmp(own.data, name.data, name.size) == 0)
			return true;
	}
	return false;
}

TEST(no_user_has_two_options_of_one_name)
{
	for (size_t i = 0; i < COUNT_OF(users); i++) {
		struct option_walk walk = { .user = users[i] };

		for (const struct option_entry *entry; (entry = option_next(&walk));) {
			for (struct bytes rest = bytes_of(entry->names); rest.size;) {
				struct bytes name = parse_word(&rest);
				struct option_walk later = walk;

				for (const struct option_entry *other;
				     (other = option_next(&later));)
					if (has_name(other, name))
						fail_msg("%.*s is there twice",
							 BYTES_ARGUMENTS(name));
			}
		}
	}
}

static const char *good_value(const struct option_entry *entry)
{
	if (entry->choices)
		return entry->choices->name;
	if (entry->action == ACTION_CONJOIN)
		return "cpu < 1";
	return entry->value ? "1" : NULL;
}

TEST(no_option_of_http_names_a_file_or_builds)
{
	struct option_walk walk = { .user = FOR_HTTP };

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		SCOPED(request_deinit) struct request request = { .user = FOR_HTTP };

		ok(request_take(&request, entry, good_value(entry)));
		assert_false(request.inputs.count || request.base || request.output);
		assert_false(request.query.source_dirs || request.query.jobs || request.errand);
		assert_false(request.build.given || request.build.values.no_cache);
		assert_int_equal(request.style.format, PIDX_FORMAT_TEXT);
	}
}

PROPERTY(any_options_are_taken_or_refused_as_wrong_usage, 2000)
{
	static const char *const values[] = { "",     "0",    "7",	"4294967296", "50%",
					      "none", "comm", "a == 1", "-1" };
	SCOPED(request_deinit)
	struct request request = { .user = BELOW(2) ? FOR_PQUERY : FOR_HTTP };
	struct option_walk walk = { .user = request.user };
	struct pidx_error *error = NULL;

	for (const struct option_entry *entry; !error && (entry = option_next(&walk));) {
		bool is_bare =
			!option_takes_value(entry) || (entry->form != VALUE_REQUIRED && BELOW(2));

		if (BELOW(20) == 0)
			error = request_take(&request, entry,
					     is_bare ? NULL : values[BELOW(COUNT_OF(values))]);
	}
	error = error ? error : request_finish(&request);
	error = error ? error : pidx_query_check(&request.query);
	assert_true(!error || pidx_error_kind(error) == PIDX_USAGE);
	pidx_error_free(error);
}
