/* The field `parallelism`, which no row stores: it is looked up by the row's time. */
#pragma once

#include "query/model/field.h"

extern const struct field_kind parallelism_kind;
