#include "symbols/demangle_cost.h"

#include "base/vec.h"
#include "symbols/libiberty.h"

enum {
	HARMLESS_REFERENCES = 14,
	LONGEST_CXX = 1024, /* libiberty's own limit */
	MOST_REREADS = 8,
	MOST_STEPS = 1 << 20,
	LONGEST_D = 4096,
	MOST_D_BYTES = 1 << 24,
};

/* In a conversion operator, arguments after a template parameter may be read twice. */
static bool rereads_much(const char *symbol)
{
	size_t count = 0;

	for (const char *at = strstr(symbol, "cv"); at && (at = strchr(at + 1, 'T'));)
		count += strncmp(at + 1 + strspn(at + 1, "0123456789"), "_I", 2) == 0;
	return count > MOST_REREADS;
}

static void find_parts(const struct demangle_component *node,
		       const struct demangle_component **parts)
{
	parts[0] = parts[1] = NULL;
	switch (node->type) {
	case DEMANGLE_COMPONENT_NAME:
	case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
	case DEMANGLE_COMPONENT_FUNCTION_PARAM:
	case DEMANGLE_COMPONENT_SUB_STD:
	case DEMANGLE_COMPONENT_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
	case DEMANGLE_COMPONENT_FIXED_TYPE:
	case DEMANGLE_COMPONENT_OPERATOR:
	case DEMANGLE_COMPONENT_CHARACTER:
	case DEMANGLE_COMPONENT_NUMBER:
	case DEMANGLE_COMPONENT_UNNAMED_TYPE:
	case DEMANGLE_COMPONENT_EXTENDED_OPERATOR: /* these three have only a plain name */
	case DEMANGLE_COMPONENT_CTOR:
	case DEMANGLE_COMPONENT_DTOR:
		break;
	case DEMANGLE_COMPONENT_LAMBDA:
	case DEMANGLE_COMPONENT_DEFAULT_ARG:
		parts[0] = node->u.s_unary_num.sub;
		break;
	default:
		parts[0] = node->u.s_binary.left;
		parts[1] = node->u.s_binary.right;
	}
}

static bool is_list(const struct demangle_component *node)
{
	return node && node->type == DEMANGLE_COMPONENT_TEMPLATE_ARGLIST;
}

/* No compiler puts a pack into a pack. Empty ones could be multiplied without printing a byte. */
static bool is_pack_of_packs(const struct demangle_component *argument)
{
	for (; is_list(argument); argument = argument->u.s_binary.right)
		if (is_list(argument->u.s_binary.left))
			return true;
	return false;
}

/*
 * Goes through the tree as libiberty does, with each shared part as often as it is used. To print
 * any part, libiberty may search all below it for a pack, so each counts as often as it is deep in
 * expansions.
 */
static bool is_small(const struct demangle_component *root)
{
	struct visit {
		const struct demangle_component *node;
		size_t searches;
	} waiting[2 * LONGEST_CXX];
	size_t count = 0, steps = 0;

	for (waiting[count++] = (struct visit){ root, 1 }; count;) {
		struct visit here = waiting[--count];
		const struct demangle_component *parts[2];

		find_parts(here.node, parts);
		steps += here.searches;
		if (steps > MOST_STEPS || count + 2 > COUNT_OF(waiting) ||
		    (is_list(here.node) && is_pack_of_packs(parts[0])))
			return false;
		here.searches += here.node->type == DEMANGLE_COMPONENT_PACK_EXPANSION;
		for (size_t i = 0; i < COUNT_OF(parts); i++)
			if (parts[i])
				waiting[count++] = (struct visit){ parts[i], here.searches };
	}
	return true;
}

/* Substitutions and template parameters: S_, S1A_, T_, T0_. Each can double the work. */
static size_t count_references(const char *symbol)
{
	size_t count = 0;

	for (const char *end = symbol; (end = strchr(end + 1, '_'));) {
		const char *at = end - 1;

		while (*at != 'S' && *at != 'T' && at > symbol &&
		       ((*at >= '0' && *at <= '9') || (*at >= 'A' && *at <= 'Z')))
			at--;
		count += *at == 'S' || *at == 'T';
	}
	return count;
}

/* Without packs all work prints something, and so ends at the limit on a name's length. */
static bool may_have_packs(const char *symbol)
{
	for (const char *at = symbol; *at; at++)
		if ((at[0] == 's' && (at[1] == 'p' || at[1] == 'Z' || at[1] == 'P')) ||
		    (at[0] == 'D' && at[1] == 'p') ||
		    ((at[0] == 'I' || at[0] == 'J') && at[1] == 'E'))
			return true;
	return false;
}

/* These names have an old form and a new one, and libiberty's call for a tree may try either. */
static bool has_unresolved_name(const char *symbol)
{
	for (const char *at = symbol; (at = strchr(at, 's')); at++)
		if (at[1] == 'r' && at[2] >= '1' && at[2] <= '9')
			return true;
	return false;
}

bool cxx_is_affordable(const char *symbol, int options)
{
	SCOPED(release_memory) void *memory = NULL;

	if (count_references(symbol) <= HARMLESS_REFERENCES)
		return true;
	if (strlen(symbol) > LONGEST_CXX || rereads_much(symbol))
		return false;
	if (!may_have_packs(symbol))
		return true;
	const struct demangle_component *root =
		has_unresolved_name(symbol)
			? NULL
			: cplus_demangle_v3_components(symbol, options, &memory);

	return root && is_small(root);
}

/* Q and a distance in base 26, whose last digit is a small letter. 0 if there is none. */
static size_t back_reference(const char *at)
{
	size_t distance = 0;

	if (*at != 'Q')
		return 0;
	for (at++; *at >= 'A' && *at <= 'Z' && distance < LONGEST_D; at++)
		distance = 26 * distance + (size_t)(*at - 'A');
	return *at >= 'a' && *at <= 'z' ? 26 * distance + (size_t)(*at - 'a') : 0;
}

/* A name, which begins with its length, or a basic type such as "Aya", a string. */
static bool is_plain(const char *part)
{
	part += strspn(part, "AOPxy");
	return (*part >= '0' && *part <= '9') || (*part >= 'a' && *part <= 'm') ||
	       (*part >= 's' && *part <= 'w');
}

/* Any other reference stands for at most all that lies between it and its target. */
bool d_is_affordable(const char *symbol)
{
	uint32_t read_before[LONGEST_D + 1];
	size_t at = 0;

	for (read_before[0] = 0; symbol[at]; at++) {
		size_t distance = back_reference(symbol + at);

		if (at == LONGEST_D || read_before[at] > MOST_D_BYTES)
			return false;
		read_before[at + 1] = read_before[at] + 1;
		if (distance && distance <= at && !is_plain(symbol + at - distance))
			read_before[at + 1] += read_before[at] - read_before[at - distance];
	}
	return true;
}
