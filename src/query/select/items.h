/* Saying which items of a list match nothing, when others do: a typing error must not go unseen. */
#pragma once

#include "query/select/selection.h"

MUST struct pidx_error *items_check(const struct selection *selection, struct text *notes);
/* The same for --hide and its kin, before they are applied. A --show that matches nothing fails. */
MUST struct pidx_error *items_check_hiding(struct pidx_index *index, const struct plan *plan,
					   struct text *notes);
