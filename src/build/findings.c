#include "build/findings.h"

void health_deinit(struct health *health)
{
	vec_deinit(&health->findings);
	vec_deinit(&health->searches);
	text_deinit(&health->detail);
	text_deinit(&health->remedy);
	text_deinit(&health->incomplete);
}

struct pidx_error *finding_add(struct health *health, const char *kind, const char *subject,
			       uint64_t samples, const char *remedy, const char *detail, ...)
{
	struct strings *strings = &health->draft->strings;
	struct index_finding finding = { .samples = samples };
	va_list arguments;

	health->detail.size = 0;
	va_start(arguments, detail);
	text_vprintf(&health->detail, detail, arguments);
	va_end(arguments);
	TRY(strings_add(strings, kind, &finding.kind));
	TRY(strings_add(strings, subject, &finding.subject));
	TRY(strings_add(strings, text_string(&health->detail), &finding.detail));
	TRY(strings_add(strings, remedy, &finding.remedy));
	return vec_push(&health->findings, finding);
}

struct pidx_error *finding_warn(struct health *health, const char *line)
{
	SCOPED_TEXT escaped = { 0 };

	text_escape(&escaped, line, ESCAPE_TERMINAL);
	TRY(text_check(&escaped));
	return strings_add(health->warnings, text_string(&escaped), &(uint32_t){ 0 });
}
