#include "output/json.h"

#include "base/shorten.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void json_key(struct json *json, const char *name)
{
	json_string(json, NULL, name);
	text_append(json->out, ": ", 2);
	json->needs_comma = false;
}

void json_string(struct json *json, const char *name, const char *string)
{
	text_putc(json_value(json, name), '"');
	text_escape(json->out, string, ESCAPE_JSON);
	text_putc(json->out, '"');
}

void json_hex(struct json *json, const char *name, uint64_t number, size_t digits)
{
	text_append(json_value(json, name), "\"0x", 3);
	put_hex(json->out, number, digits, '0');
	text_putc(json->out, '"');
}

void json_real(struct json *json, const char *name, double number, int decimals)
{
	if (isfinite(number))
		text_printf(json_value(json, name), "%.*f", decimals, number);
	else
		json_null(json, name);
}

void json_lines(struct json *json, const char *name, const char *lines)
{
	SCOPED_TEXT line = { 0 };

	json_array(json, name);
	for (const char *next = lines, *end; *next; next = end + (*end != '\0')) {
		end = strchrnul(next, '\n');
		json_string(json, NULL, text_set(&line, "%.*s", (int)(end - next), next));
	}
	json_end_array(json);
	json->out->failed |= line.failed;
}

void json_short_forms(struct json *json, const char *name, const char *function)
{
	SCOPED(short_forms_deinit) struct short_forms forms = { .name = function };
	const char *form = short_forms_next(&forms);

	if (form) {
		json_array(json, name);
		for (; form; form = short_forms_next(&forms))
			json_string(json, NULL, form);
		json_end_array(json);
	}
	json->out->failed |= forms.form.failed;
}

void json_flag(struct json *json, const char *name, bool is_set)
{
	if (is_set)
		json_bool(json, name, true);
}

struct json_numeral json_numeral_of(uint32_t number)
{
	struct json_numeral numeral = { 0 };

	numeral.length =
		(uint8_t)snprintf(numeral.text, sizeof(numeral.text), "%" PRIu32 ",", number);
	return numeral;
}

void json_numerals_reversed(struct json *json, const struct json_numeral *numerals,
			    const uint32_t *picks, size_t count)
{
	json_array(json, NULL);
	if (count && text_grow(json->out, count * sizeof(*numerals))) {
		char *next = json->out->bytes + json->out->size;

		while (count--) {
			const struct json_numeral *numeral = &numerals[picks[count]];

			memcpy(next, numeral, sizeof(*numeral));
			next += numeral->length;
		}
		json->out->size = (size_t)(next - 1 - json->out->bytes);
	}
	json_end_array(json);
}
