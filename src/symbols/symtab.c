#include "symbols/symtab.h"

#include "base/sort.h"

/* Once they are sorted, symbols and their names lie all over memory, and are prefetched. */
enum {
	NAMES_AHEAD = 8,
	SYMBOLS_AHEAD = 2 * NAMES_AHEAD
};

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
	size_t tail = *suffix ? strlen(suffix) + 1 : 1;

	if (symtab_text_size(symtab) + name.size + tail > UINT32_MAX)
		return error_new("its names add up to more than 4 GB");
	*offset = (uint32_t)symtab_text_size(symtab);
	TRY(vec_reserve(&symtab->names, name.size + tail));
	char *to = symtab->names.at + symtab->names.count;

	if (name.size)
		memcpy(to, name.data, name.size);
	for (size_t i = 0; i < tail; i++)
		to[name.size + i] = suffix[i];
	symtab->names.count += name.size + tail;
	return NULL;
}

bool symtab_prefers(const struct symtab *symtab, const struct raw_symbol *a,
		    const struct raw_symbol *b)
{
	const char *name_a = symtab_text(symtab, a->name), *name_b = symtab_text(symtab, b->name);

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
	return symtab_text(symtab, raw->name);
}

static struct symbol symbol_of(const struct raw_symbol *raw)
{
	return (struct symbol){ raw->start, raw->name, 0, raw->thumb, raw->size != 0 };
}

/* Adds the symbols at one address: the chosen one, then its aliases. Returns the chosen one. */
static const struct raw_symbol *add_aliases(struct symtab *symtab, const raw_symbols *group,
					    enum symtab_rule rule)
{
	const struct raw_symbol *best = group->at, *end = group->at + group->count;

	for (const struct raw_symbol *other = best + 1; other < end; other++)
		if (rule == SYMTAB_LAST_ALIAS ? *raw_name(symtab, other)
					      : symtab_prefers(symtab, other, best))
			best = other;
	struct symbol *chosen = &symtab->symbols.at[symtab->symbols.count++];

	*chosen = symbol_of(best);
	for (const struct raw_symbol *other = group->at; other < end; other++) {
		if (other != best && *raw_name(symtab, other) &&
		    strcmp(raw_name(symtab, other), raw_name(symtab, best)) != 0) {
			symtab->symbols.at[symtab->symbols.count++] = symbol_of(other);
			chosen->alias_count++;
		}
	}
	return best;
}

/* Where symbols overlap, the one that starts last holds. */
static inline struct pidx_error *add_ranges_below(struct symtab_maker *maker, uint64_t limit)
{
	while (maker->begun.count) {
		struct symbol_range range = maker->begun.at[maker->begun.count - 1];

		maker->begun.count -= range.end <= limit;
		bool goes_on = range.end > limit;

		range.start = maker->done;
		range.end = goes_on ? limit : range.end;
		if (range.start < range.end) {
			TRY(vec_push(&maker->symtab->ranges, range));
			maker->done = range.end;
		}
		if (goes_on)
			break;
	}
	maker->done = limit;
	return NULL;
}

/* `next` is the address of the symbols that follow. */
static struct pidx_error *end_group(struct symtab_maker *maker, uint64_t next)
{
	struct symtab *symtab = maker->symtab;
	uint32_t number = (uint32_t)symtab->symbols.count;

	TRY(vec_reserve(&symtab->symbols, maker->group.count));
	const struct raw_symbol *best = add_aliases(symtab, &maker->group, maker->rule);
	uint64_t end = add_saturating(best->start, best->size);

	maker->group.count = 0;
	if (best->size)
		maker->sized_end = end > maker->sized_end ? end : maker->sized_end;
	else if (best->start >= maker->sized_end) /* else it is a label within a function */
		end = next < best->limit ? next : best->limit;
	if (end <= best->start || !*raw_name(symtab, best))
		return NULL;
	TRY(add_ranges_below(maker, best->start));
	return vec_push(&maker->begun, (struct symbol_range){ best->start, end, number, 0 });
}

struct pidx_error *symtab_maker_reserve(struct symtab_maker *maker, size_t symbols)
{
	TRY(vec_reserve(&maker->symtab->symbols, symbols));
	return vec_reserve(&maker->symtab->ranges, symbols);
}

struct pidx_error *symtab_maker_add(struct symtab_maker *maker, const struct raw_symbol *raw)
{
	if (maker->group.count && maker->group.at[0].start != raw->start)
		TRY(end_group(maker, raw->start));
	return vec_push(&maker->group, *raw);
}

struct pidx_error *symtab_maker_finish(struct symtab_maker *maker)
{
	if (maker->group.count)
		TRY(end_group(maker, UINT64_MAX));
	return add_ranges_below(maker, UINT64_MAX);
}

void symtab_maker_deinit(struct symtab_maker *maker)
{
	vec_deinit(&maker->group);
	vec_deinit(&maker->begun);
}

static struct pidx_error *sort_by_start(const raw_symbols *raw, vec_keyed *order)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_reserve(order, raw->count));
	for (size_t i = 0; i < raw->count; i++)
		order->at[order->count++] = (struct keyed){ raw->at[i].start, i };
	return sort_keyed(order, &spare);
}

struct pidx_error *symtab_finish(struct symtab *symtab, const raw_symbols *raw,
				 enum symtab_rule rule)
{
	SCOPED(symtab_maker_deinit) struct symtab_maker maker = { .symtab = symtab, .rule = rule };
	SCOPED(vec_deinit) vec_keyed order = { 0 };

	TRY(sort_by_start(raw, &order));
	TRY(symtab_maker_reserve(&maker, raw->count));
	for (size_t i = 0; i < order.count; i++) {
		if (i + SYMBOLS_AHEAD < order.count) {
			__builtin_prefetch(&raw->at[order.at[i + SYMBOLS_AHEAD].value]);
			__builtin_prefetch(
				raw_name(symtab, &raw->at[order.at[i + NAMES_AHEAD].value]));
		}
		TRY(symtab_maker_add(&maker, &raw->at[order.at[i].value]));
	}
	return symtab_maker_finish(&maker);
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
