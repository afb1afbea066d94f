#include "query/code/code_listing.h"

#include "base/parse.h"
#include "base/text.h"

struct kept_code {
	struct code_key {
		uint32_t function, build_id;
		uint32_t binary; /* only without a build-id */
	} key;
	const struct index_code *code;
};

struct function_start {
	struct start_key {
		uint64_t binary, address;
	} key;
	uint32_t name;
};

struct decoded_host {
	const struct index_code *key;
	listed_items items;
};

void code_lister_deinit(struct code_lister *lister)
{
	vec_each(host, &lister->hosts)
		vec_deinit(&host->items);
	dict_deinit(&lister->hosts);
	dict_deinit(&lister->by_function);
	vec_deinit(&lister->by_address);
	dict_deinit(&lister->starts);
}

static struct code_key key_of(const struct pidx_index *index, uint32_t function, uint32_t binary)
{
	uint32_t build_id = index->tables.binaries[binary].build_id;

	return (struct code_key){ function, build_id, build_id ? 0 : binary };
}

static int compare_starts(const void *first, const void *second)
{
	const struct index_code *a = *(const struct index_code *const *)first,
				*b = *(const struct index_code *const *)second;

	return a->binary != b->binary ? COMPARE(a->binary, b->binary)
				      : COMPARE(a->address, b->address);
}

static struct pidx_error *list_starts(struct code_lister *lister)
{
	const struct index_tables *tables = &lister->index->tables;
	struct function_start *start;

	for (size_t i = 0; i < index_count(lister->index, ARRAY_FRAMES); i++) {
		const struct index_frame *frame = &tables->frames[i];
		struct start_key key = { frame->binary, frame->address - frame->within };

		if (tables->functions[frame->function].unknown ||
		    (i && frame->function == frame[-1].function &&
		     frame->binary == frame[-1].binary))
			continue;
		TRY(dict_get(&lister->starts, &key, &start));
		start->name = tables->functions[frame->function].names[lister->demangle];
	}
	return NULL;
}

struct pidx_error *code_lister_init(struct code_lister *lister)
{
	const struct pidx_index *index = lister->index;
	struct kept_code *kept;

	for (size_t i = 0; i < index_count(index, ARRAY_CODE); i++) {
		const struct index_code *code = &index->tables.code[i];
		struct code_key key = key_of(index, code->function, code->binary);

		if (code->size > index_count(index, ARRAY_CODE_BYTES) - code->first_byte)
			continue;
		TRY(dict_get(&lister->by_function, &key, &kept));
		kept->code = kept->code ? kept->code : code;
		TRY(vec_push(&lister->by_address, code));
	}
	return list_starts(lister);
}

const struct index_code *code_of(const struct code_lister *lister, const struct index_frame *frame)
{
	struct code_key key = key_of(lister->index, frame->function, frame->binary);
	const struct kept_code *kept = dict_find(&lister->by_function, &key);

	return kept ? kept->code : NULL;
}

bool is_same_code(const struct pidx_index *index, const struct index_code *a,
		  const struct index_code *b)
{
	const uint8_t *bytes = index->tables.code_bytes;

	return a && b &&
	       (a == b || (a->address == b->address && a->size == b->size &&
			   memcmp(bytes + a->first_byte, bytes + b->first_byte, a->size) == 0));
}

/* Names the target of a call or jump, where a stack has been through a function that starts there.
 */
struct pidx_error *code_list(struct code_lister *lister, const struct index_code *code,
			     listed_items *items)
{
	TRY(disassemble(code, lister->index->tables.code_bytes + code->first_byte, lister->arena,
			items));
	vec_each(item, items) {
		const char *operand = strrchr(item->text, ' ');
		struct start_key key = { .binary = code->binary };
		const struct function_start *start;

		if (operand && (strchr("bj", item->text[0]) || starts_with(item->text, "call")) &&
		    parse_hex(bytes_of(operand + 1 + (operand[1] == '#')), &key.address) &&
		    strstr(operand, "0x") && (start = dict_find(&lister->starts, &key)))
			TRY(arena_printf(lister->arena, &item->text, "%s <%s>", item->text,
					 index_string(lister->index, start->name)));
	}
	return NULL;
}

static const struct index_code *code_around(const struct code_lister *lister, uint32_t binary,
					    uint64_t address)
{
	size_t after = COUNT_BEFORE(lister->by_address.at, lister->by_address.count, code,
				    (*code)->binary != binary ? (*code)->binary < binary
							      : (*code)->address <= address);
	const struct index_code *found = after ? lister->by_address.at[after - 1] : NULL;

	return found && found->binary == binary && address - found->address < found->size ? found
											  : NULL;
}

struct pidx_error *code_instruction_at(struct code_lister *lister, uint32_t binary,
				       uint64_t address, const struct pidx_listed **out)
{
	struct decoded_host *host;

	if (!lister->is_sorted)
		vec_sort(&lister->by_address, compare_starts);
	lister->is_sorted = true;
	const struct index_code *code = code_around(lister, binary, address);

	*out = NULL;
	if (!code)
		return NULL;
	TRY(dict_get(&lister->hosts, &code, &host));
	if (!host->items.count)
		TRY(code_list(lister, code, &host->items));
	size_t after = COUNT_BEFORE(host->items.at, host->items.count, instruction,
				    instruction->address <= address);

	*out = after ? &host->items.at[after - 1] : NULL;
	return NULL;
}
