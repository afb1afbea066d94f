#include "explore/remedy.h"

#include "options/entry.h"

#include <ctype.h>

const char *finding_path(const struct pidx_health *health, const struct pidx_finding *finding)
{
	const char *path = "";

	/* Of several binaries of one name, that with the finding's samples is meant. */
	for (size_t i = 0; i < health->search_count; i++) {
		const struct pidx_search *search = &health->searches[i];

		if (strcmp(search->dso, finding->subject) != 0 || starts_with(search->path, "//"))
			continue;
		if (search->unnamed == finding->samples)
			return search->path;
		path = !*path || search->samples == finding->samples ? search->path : path;
	}
	return path;
}

/* Appends the first option of a build that takes a value, with the remedy's word for that. */
static bool put_option(const char *remedy, struct text *out)
{
	SCOPED_TEXT name = { 0 };

	for (const char *at = remedy; (at = strstr(at, "--")); at += strlen("--")) {
		const char *end = at + strcspn(at, " ,;");
		const struct option_entry *entry = option_find(
			FOR_BUILD, text_set(&name, "%.*s", (int)(end - at) - 2, at + 2));

		if (!entry || !entry->value)
			continue;
		bool has_value = *end == ' ' && isupper((unsigned char)end[1]);
		const char *value = has_value ? end + 1 : entry->value;
		size_t length = strcspn(value, " ;");

		text_printf(out, " --%s %.*s", text_string(&name),
			    (int)(length - (value[length - 1] == ',')), value);
		return true;
	}
	return false;
}

void finding_command(const struct pidx_index *index, const struct pidx_finding *finding,
		     struct text *out)
{
	struct pidx_info info = pidx_index_info(index);
	SCOPED_TEXT option = { 0 };

	if (!put_option(finding->remedy, &option))
		return;
	text_puts(out, "pidx build ");
	text_shell_word(out, info.recording);
	text_puts(out, " -o ");
	text_shell_word(out, pidx_index_path(index));
	text_printf(out, "%s%s", info.options, text_string(&option));
	out->failed |= option.failed;
}
