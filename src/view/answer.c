#include "view/answer.h"

#include "explore/panels.h"
#include "explore/remedy.h"
#include "output/json.h"
#include "output/sink.h"

static struct pidx_error *answer_query(const struct explore_source *source,
				       const vec_parameter *parameters, FILE *out)
{
	SCOPED(answer_deinit) struct answer answer = { .request.style.format = PIDX_FORMAT_JSON };

	TRY(explore_ask(source, parameters, &answer));
	return pidx_write_report(answer.report, &answer.request.style, out);
}

static struct pidx_error *put_question(const struct explore_source *source,
				       const struct explore_state *state, enum panel panel,
				       struct json *json)
{
	SCOPED(question_deinit) struct question question = { 0 };
	SCOPED_TEXT command = { 0 }, name = { 0 };

	TRY(panel_question(source, state, panel, &question));
	if (!question.parameters.count)
		return NULL;
	explore_command(source, &question.parameters, &command);
	json_object(json, panel_names[panel]);
	json_string(json, "command", text_string(&command));
	if (panel == PANEL_CALLERS || panel == PANEL_SOURCE) {
		const char *detail = strstr(state->fn, "  (");

		json_short_forms(json, "short",
				 text_set(&name, "%.*s",
					  detail ? (int)(detail - state->fn) : INT32_MAX,
					  state->fn));
	}
	json_array(json, "parameters");
	vec_each(parameter, &question.parameters) {
		json_array(json, NULL);
		json_string(json, NULL, parameter->name);
		json_string(json, NULL, parameter->value ? parameter->value : "");
		json_end_array(json);
	}
	json_end_array(json);
	json_end_object(json);
	return text_check(&command);
}

static struct pidx_error *answer_questions(const struct explore_source *source,
					   const vec_parameter *parameters, FILE *out)
{
	SCOPED_SINK sink = { .stream = out };
	struct json json = { .out = &sink.text };
	struct explore_state state = { 0 };

	vec_each(parameter, parameters) {
		const char **member = explore_state_member(&state, parameter->name);

		if (!member)
			return error_usage("there is no parameter '%s'", parameter->name);
		*member = parameter->value;
	}
	json_object(&json, NULL);
	for (enum panel panel = 0; panel < PANELS; panel++)
		TRY(put_question(source, &state, panel, &json));
	json_finish(&json);
	return sink_finish(&sink);
}

static struct pidx_error *put_findings(struct pidx_index *index, const char *name,
				       struct json *json)
{
	struct pidx_health *health;
	SCOPED_TEXT command = { 0 };

	TRY(pidx_index_health(index, &health));
	json_object(json, name);
	json_number(json, "samples", health->samples);
	json_number(json, "unnamed", health->unnamed);
	json_array(json, "findings");
	for (size_t i = 0; i < health->finding_count; i++) {
		const struct pidx_finding *finding = &health->findings[i];

		command.size = 0;
		finding_command(index, finding, &command);
		json_object(json, NULL);
		json_number(json, "samples", finding->samples);
		json_string(json, "subject", finding->subject);
		json_string(json, "path", finding_path(health, finding));
		json_string(json, "detail", finding->detail);
		json_string(json, "remedy", finding->remedy);
		json_string(json, "command", text_string(&command));
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	pidx_health_free(health);
	return text_check(&command);
}

static struct pidx_error *answer_findings(const struct explore_source *source, FILE *out)
{
	SCOPED_SINK sink = { .stream = out };
	struct json json = { .out = &sink.text };

	json_object(&json, NULL);
	TRY(put_findings(source->index, "input", &json));
	if (source->base)
		TRY(put_findings(source->base, "base", &json));
	json_finish(&json);
	return sink_finish(&sink);
}

static struct pidx_error *answer_session(const struct explore_source *source, FILE *out)
{
	SCOPED_SINK sink = { .stream = out };
	struct json json = { .out = &sink.text };

	json_object(&json, NULL);
	json_string(&json, "input", source->path);
	if (source->compared)
		json_string(&json, "base", source->base_path);
	json_finish(&json);
	return sink_finish(&sink);
}

struct pidx_error *view_answer(const struct explore_source *source, const char *what,
			       const vec_parameter *parameters, FILE *out)
{
	const struct pidx_style style = { .format = PIDX_FORMAT_JSON };

	if (strcmp(what, "query") == 0)
		return answer_query(source, parameters, out);
	if (strcmp(what, "questions") == 0)
		return answer_questions(source, parameters, out);
	if (strcmp(what, "findings") == 0)
		return answer_findings(source, out);
	if (strcmp(what, "session") == 0)
		return answer_session(source, out);
	if (strcmp(what, "info") == 0)
		return pidx_write_info(source->index, &style, out);
	if (strcmp(what, "health") == 0)
		return pidx_write_health(source->index, &style, out);
	return error_usage("there is no such request");
}
