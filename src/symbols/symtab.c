#include "symbols/symtab.h"

#include "base/parallel.h"
#include "base/sort.h"

enum {
	PIECE_SYMBOLS = 1 << 13
};

/* Once they are sorted, symbols and their names lie all over memory, and are prefetched. */
enum {
	CACHE_LINE = 64,
	NAMES_AHEAD = 16,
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

struct pidx_error *symtab_maker_finish(struct symtab_maker *maker, uint64_t next)
{
	if (maker->group.count)
		TRY(end_group(maker, next));
	return add_ranges_below(maker, UINT64_MAX);
}

void symtab_maker_deinit(struct symtab_maker *maker)
{
	vec_deinit(&maker->group);
	vec_deinit(&maker->begun);
}

/* Sorted symbols that overlap none outside. Its table borrows the names. */
struct piece {
	size_t first, end;
	struct symtab table;
};

struct finisher {
	const raw_symbols *raw;
	enum symtab_rule rule;
	vec_keyed
		order; /* by start; a value is a size, up to UINT32_MAX, above a symbol's number */
	VEC(struct piece) pieces;
};

static void finisher_deinit(struct finisher *finisher)
{
	vec_each(piece, &finisher->pieces) {
		vec_deinit(&piece->table.symbols);
		vec_deinit(&piece->table.ranges);
	}
	vec_deinit(&finisher->pieces);
	vec_deinit(&finisher->order);
}

static struct pidx_error *sort_by_start(const raw_symbols *raw, struct jobs jobs, vec_keyed *order)
{
	SCOPED(vec_deinit) vec_keyed spare = { 0 };

	TRY(vec_reserve(order, raw->count));
	for (size_t i = 0; i < raw->count; i++)
		order->at[order->count++] = (struct keyed){
			raw->at[i].start,
			(raw->at[i].size < UINT32_MAX ? raw->at[i].size : UINT32_MAX) << 32 | i
		};
	return sort_keyed_with(jobs, order, &spare);
}

static struct pidx_error *cut_into_pieces(struct finisher *finisher, const struct symtab *symtab)
{
	const vec_keyed *order = &finisher->order;
	uint64_t reach = 0;
	size_t first = 0;

	for (size_t i = 0; i < order->count; i++) {
		uint64_t start = order->at[i].key, size = order->at[i].value >> 32,
			 end = size == UINT32_MAX ? UINT64_MAX : add_saturating(start, size);

		if (i - first >= PIECE_SYMBOLS && start >= reach && start != order->at[i - 1].key) {
			TRY(vec_push(&finisher->pieces, (struct piece){ first, i, *symtab }));
			first = i;
		}
		reach = end > reach ? end : reach;
	}
	return vec_push(&finisher->pieces, (struct piece){ first, order->count, *symtab });
}

static const struct raw_symbol *sorted_at(const struct finisher *finisher, size_t place)
{
	return &finisher->raw->at[(uint32_t)finisher->order.at[place].value];
}

static struct pidx_error *make_table(const struct finisher *finisher, size_t first, size_t end,
				     struct symtab *table)
{
	SCOPED(symtab_maker_deinit)
	struct symtab_maker maker = { .symtab = table, .rule = finisher->rule };

	TRY(symtab_maker_reserve(&maker, end - first));
	for (size_t i = first; i < end; i++) {
		if (i + SYMBOLS_AHEAD < end) {
			const char *name = raw_name(table, sorted_at(finisher, i + NAMES_AHEAD));

			__builtin_prefetch(sorted_at(finisher, i + SYMBOLS_AHEAD));
			__builtin_prefetch(name);
			__builtin_prefetch(name + CACHE_LINE);
		}
		TRY(symtab_maker_add(&maker, sorted_at(finisher, i)));
	}
	return symtab_maker_finish(&maker, end < finisher->order.count ? finisher->order.at[end].key
								       : UINT64_MAX);
}

static struct pidx_error *make_piece(void *context, unsigned worker, size_t item)
{
	const struct finisher *finisher = context;
	struct piece *piece = &finisher->pieces.at[item];
	struct symtab table = piece->table; /* apart from its neighbours' cache lines */
	struct pidx_error *error = make_table(finisher, piece->first, piece->end, &table);

	(void)worker;
	piece->table = table;
	return error;
}

struct pidx_error *symtab_finish(struct symtab *symtab, const raw_symbols *raw,
				 enum symtab_rule rule, struct jobs jobs)
{
	SCOPED(finisher_deinit) struct finisher finisher = { .raw = raw, .rule = rule };

	TRY(sort_by_start(raw, jobs, &finisher.order));
	/* Joining pieces costs a copy, which two threads would hardly make up for. */
	if (jobs.count <= 2 || raw->count < 2 * PIECE_SYMBOLS)
		return make_table(&finisher, 0, raw->count, symtab);
	TRY(cut_into_pieces(&finisher, symtab));
	TRY(parallel_for(jobs, finisher.pieces.count, make_piece, &finisher));
	TRY(vec_reserve(&symtab->symbols, raw->count));
	TRY(vec_reserve(&symtab->ranges, raw->count));
	vec_each(piece, &finisher.pieces) {
		vec_each(range, &piece->table.ranges)
			range->symbol += (uint32_t)symtab->symbols.count;
		TRY(vec_append(&symtab->ranges, piece->table.ranges.at, piece->table.ranges.count));
		TRY(vec_append(&symtab->symbols, piece->table.symbols.at,
			       piece->table.symbols.count));
	}
	return NULL;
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
