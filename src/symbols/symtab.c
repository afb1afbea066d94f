#include "symbols/symtab.h"

#include "base/sort.h"

/* One symbol's claim to addresses. Where claims overlap, the highest rank holds. */
struct claim {
	uint64_t start, end;
	uint32_t symbol, rank;
};

typedef VEC(struct claim) claims;

void symtab_deinit(struct symtab *symtab)
{
	if (!symtab->backing.bytes.size) {
		vec_deinit(&symtab->symbols);
		vec_deinit(&symtab->ranges);
		vec_deinit(&symtab->names);
	}
	mapped_close(&symtab->backing);
	*symtab = (struct symtab){ 0 };
}

struct pidx_error *symtab_add_name(struct symtab *symtab, struct bytes name, const char *suffix,
				   uint32_t *offset)
{
	size_t tail = strlen(suffix) + 1;

	if (name.size + tail > UINT32_MAX - symtab->names.count)
		return error_new("its names add up to more than 4 GB");
	*offset = (uint32_t)symtab->names.count;
	TRY(vec_reserve(&symtab->names, name.size + tail));
	if (name.size)
		memcpy(symtab->names.at + *offset, name.data, name.size);
	memcpy(symtab->names.at + *offset + name.size, suffix, tail);
	symtab->names.count += name.size + tail;
	return NULL;
}

bool symtab_prefers(const struct symtab *symtab, const struct raw_symbol *a,
		    const struct raw_symbol *b)
{
	const char *name_a = symtab->names.at + a->name, *name_b = symtab->names.at + b->name;

	if (!a->size != !b->size)
		return a->size;
	if (a->weak != b->weak)
		return b->weak;
	if (a->global != b->global)
		return a->global;
	/* .symtab and .dynsym list most symbols twice. */
	if (strcmp(name_a, name_b) == 0)
		return false;
	if (strspn(name_a, "_") != strspn(name_b, "_"))
		return strspn(name_a, "_") < strspn(name_b, "_");
	return strlen(name_a) > strlen(name_b);
}

static const char *raw_name(const struct symtab *symtab, const struct raw_symbol *raw)
{
	return symtab->names.at + raw->name;
}

/* Adds the symbols at one address: the chosen one, then its aliases. Returns the chosen one. */
static const struct raw_symbol *add_aliases(struct symtab *symtab, const struct raw_symbol *raw,
					    const struct keyed *group, size_t count,
					    enum symtab_rule rule)
{
	const struct raw_symbol *best = &raw[group[0].value];

	for (size_t i = 1; i < count; i++) {
		const struct raw_symbol *other = &raw[group[i].value];

		if (rule == SYMTAB_LAST_ALIAS ? *raw_name(symtab, other)
					      : symtab_prefers(symtab, other, best))
			best = other;
	}
	struct symbol *chosen = &symtab->symbols.at[symtab->symbols.count++];
	*chosen = (struct symbol){ best->start, best->name, 0, best->thumb, best->size != 0 };
	for (size_t i = 0; count > 1 && i < count; i++) {
		const struct raw_symbol *other = &raw[group[i].value];

		if (*raw_name(symtab, other) &&
		    strcmp(raw_name(symtab, other), raw_name(symtab, best)) != 0) {
			symtab->symbols.at[symtab->symbols.count++] =
				(struct symbol){ other->start, other->name, 0, other->thumb,
						 other->size != 0 };
			chosen->alias_count++;
		}
	}
	return best;
}

static void claim_by_address(struct symtab *symtab, const struct raw_symbol *raw,
			     const vec_keyed *order, enum symtab_rule rule, claims *out)
{
	uint64_t sized_end = 0;

	for (size_t first = 0, next; first < order->count; first = next) {
		uint64_t start = order->at[first].key;
		uint32_t number = (uint32_t)symtab->symbols.count;

		for (next = first + 1; next < order->count && order->at[next].key == start;)
			next++;
		const struct raw_symbol *best =
			add_aliases(symtab, raw, order->at + first, next - first, rule);
		uint64_t end = add_saturating(start, best->size);

		if (best->size) {
			sized_end = end > sized_end ? end : sized_end;
		} else if (start >= sized_end) { /* else it is a label within a function */
			end = next < order->count && order->at[next].key < best->limit
				      ? order->at[next].key
				      : best->limit;
		}
		if (end > start && *raw_name(symtab, best))
			out->at[out->count++] = (struct claim){ start, end, number, number };
	}
}

static void heap_push(claims *heap, struct claim claim)
{
	size_t at = heap->count++;

	for (; at && heap->at[(at - 1) / 2].rank < claim.rank; at = (at - 1) / 2)
		heap->at[at] = heap->at[(at - 1) / 2];
	heap->at[at] = claim;
}

static void heap_pop(claims *heap)
{
	struct claim moved = heap->at[--heap->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count && heap->at[child + 1].rank > heap->at[child].rank;
		if (heap->at[child].rank <= moved.rank)
			break;
		heap->at[at] = heap->at[child];
	}
	heap->at[at] = moved;
}

/* Sweeps upwards through claims that are sorted by their start. */
static struct pidx_error *settle(struct symtab *symtab, const claims *all)
{
	SCOPED(vec_deinit) claims heap = { 0 }; /* by rank */
	claims *begun = &heap;
	uint64_t at = 0;

	TRY(vec_reserve(&symtab->ranges, all->count));
	for (size_t next = 0; next < all->count || begun->count;) {
		/* Most claims overlap no other. */
		for (; !begun->count && next + 1 < all->count &&
		       all->at[next].end <= all->at[next + 1].start;
		     next++)
			TRY(vec_push(&symtab->ranges,
				     (struct symbol_range){ all->at[next].start, all->at[next].end,
							    all->at[next].symbol, 0 }));
		if (!begun->count)
			at = all->at[next].start;
		while (!begun->count || (next < all->count && all->at[next].start == at)) {
			TRY(vec_reserve(begun, 1));
			heap_push(begun, all->at[next++]);
		}
		struct symbol_range range = { at, begun->at[0].end, begun->at[0].symbol, 0 };

		if (next < all->count && all->at[next].start < range.end)
			range.end = all->at[next].start;
		TRY(vec_push(&symtab->ranges, range));
		for (at = range.end; begun->count && begun->at[0].end <= at;)
			heap_pop(begun);
	}
	return NULL;
}

struct pidx_error *symtab_finish(struct symtab *symtab, const raw_symbols *raw,
				 enum symtab_rule rule)
{
	SCOPED(vec_deinit) vec_keyed order = { 0 }, spare = { 0 };
	SCOPED(vec_deinit) claims all = { 0 };

	if (!raw->count)
		return NULL;
	TRY(vec_reserve(&order, raw->count));
	for (size_t i = 0; i < raw->count; i++)
		order.at[order.count++] = (struct keyed){ raw->at[i].start, i };
	TRY(sort_keyed(&order, &spare));
	TRY(vec_reserve(&all, raw->count));
	TRY(vec_reserve(&symtab->symbols, raw->count));
	claim_by_address(symtab, raw->at, &order, rule, &all);
	return settle(symtab, &all);
}

const struct symbol_range *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t i =
		COUNT_BEFORE(symtab->ranges.at, symtab->ranges.count, range, range->end <= address);

	return i < symtab->ranges.count && symtab->ranges.at[i].start <= address
		       ? &symtab->ranges.at[i]
		       : NULL;
}

const struct symbol *symtab_named(const struct symtab *symtab, const char *name)
{
	vec_each(symbol, &symtab->symbols)
		if (strcmp(symtab_name(symtab, symbol), name) == 0)
			return symbol;
	return NULL;
}
