/* The fields that only branches have. */
#pragma once

#include "query/model/field.h"

/* These, and then one without a name. */
extern const struct field_kind branch_field_kinds[];
