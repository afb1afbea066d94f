/* A value of any type, as JSON. */
#pragma once

#include "output/cells.h"
#include "output/json.h"

static inline void json_typed(struct json *json, const char *name, enum pidx_type type,
			      struct pidx_value value)
{
	if (value.missing)
		json_null(json, name);
	else if (type == PIDX_TYPE_STRING)
		json_string(json, name, value.string);
	else if (type == PIDX_TYPE_ADDRESS)
		json_hex(json, name, value.number, 16);
	else if (type == PIDX_TYPE_BOOLEAN)
		json_bool(json, name, value.number);
	else
		put_value(json_value(json, name), type, value);
}
