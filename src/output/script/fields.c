#include "output/script/fields.h"

#include "output/words.h"

#include <linux/perf_event.h>

#define START (FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT))
#define USUAL (START | FIELD(PERIOD) | PLACE)
#define MEMORY                                                                                     \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(INS_LAT) | FIELD(PHYS_ADDR) |       \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE))

static const struct {
	const char *name;
	uint64_t sample_type; /* one of these must have been recorded */
	const char *remedy;   /* the option of `perf record` */
} known[SCRIPT_FIELDS] = {
	[SCRIPT_COMM] = { "comm", 0, NULL },
	[SCRIPT_PID] = { "pid", PERF_SAMPLE_TID, NULL },
	[SCRIPT_TID] = { "tid", PERF_SAMPLE_TID, NULL },
	[SCRIPT_CPU] = { "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	[SCRIPT_TOD] = { "tod", PERF_SAMPLE_TIME, "-T" },
	[SCRIPT_TIME] = { "time", PERF_SAMPLE_TIME, "-T" },
	[SCRIPT_PERIOD] = { "period", 0, NULL },
	[SCRIPT_EVENT] = { "event", 0, NULL },
	[SCRIPT_TRACE] = { "trace", 0, NULL },
	[SCRIPT_ADDR] = { "addr", PERF_SAMPLE_ADDR, "-d" },
	[SCRIPT_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	[SCRIPT_WEIGHT] = { "weight", PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	[SCRIPT_INS_LAT] = { "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[SCRIPT_CGROUP] = { "cgroup", PERF_SAMPLE_CGROUP, "--all-cgroups" },
	[SCRIPT_IP] = { "ip", PERF_SAMPLE_IP, NULL },
	[SCRIPT_SYM] = { "sym", 0, NULL },
	[SCRIPT_SYMOFF] = { "symoff", 0, NULL },
	[SCRIPT_DSO] = { "dso", 0, NULL },
	[SCRIPT_SRCLINE] = { "srcline", 0, NULL },
	[SCRIPT_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	[SCRIPT_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE,
				    "--data-page-size" },
	[SCRIPT_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE,
				    "--code-page-size" },
};

static const char *const not_indexed[] = {
	"iregs", "uregs",   "brstack", "brstacksym",  "brstackinsn", "brstackinsnlen", "brstackoff",
	"flags", "insn",    "insnlen", "bpf-output",  "callindent",  "synth",	       "metric",
	"misc",	 "srccode", "ipc",     "machine_pid", "vcpu"
};

static const struct {
	const char *prefix;
	unsigned usual;
} types[SCRIPT_TYPES] = {
	[SCRIPT_HARDWARE] = { "hw", USUAL },
	[SCRIPT_SOFTWARE] = { "sw", USUAL },
	[SCRIPT_TRACEPOINT] = { "trace", START | FIELD(TRACE) },
	[SCRIPT_RAW] = { "raw", USUAL | MEMORY },
	[SCRIPT_BREAKPOINT] = { "break", USUAL },
	[SCRIPT_OTHER] = { "other", USUAL },
};

const char *script_field_name(enum script_field field)
{
	return known[field].name;
}

enum script_type script_type_of(const struct pidx_attr *attr)
{
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return SCRIPT_HARDWARE;
	case PERF_TYPE_SOFTWARE:
		return SCRIPT_SOFTWARE;
	case PERF_TYPE_TRACEPOINT:
		return SCRIPT_TRACEPOINT;
	case PERF_TYPE_RAW:
		return SCRIPT_RAW;
	case PERF_TYPE_BREAKPOINT:
		return SCRIPT_BREAKPOINT;
	default:
		return SCRIPT_OTHER;
	}
}

static struct pidx_error *find_field(struct word word, unsigned *field)
{
	SCOPED_TEXT all = { 0 };

	for (unsigned i = 0; i < SCRIPT_FIELDS; i++) {
		*field = 1U << i;
		if (word_is(word, known[i].name))
			return NULL;
		text_printf(&all, "%s%s", i ? ", " : "", known[i].name);
	}
	*field = 0;
	for (size_t i = 0; i < COUNT_OF(not_indexed); i++)
		if (word_is(word, not_indexed[i]))
			return word.sign == '-'
				       ? NULL
				       : error_usage("-F: an index does not hold perf's field '%s'",
						     not_indexed[i]);
	return error_usage("-F: '%.*s' is none of perf script's fields, which are %s; "
			   "with --format csv or json, -F takes those of --list-fields",
			   BYTES_ARGUMENTS(word.name), text_string(&all));
}

/* Takes TYPE: from the start of a list. Without one, `*type` is SCRIPT_TYPES. */
static struct pidx_error *take_type(struct bytes *list, unsigned *type)
{
	const uint8_t *colon = memchr(list->data, ':', list->size);

	*type = SCRIPT_TYPES;
	if (!colon)
		return NULL;
	struct word prefix = { .name = { list->data, (size_t)(colon - list->data) } };

	*list = (struct bytes){ colon + 1, list->size - prefix.name.size - 1 };
	for (*type = 0; *type < SCRIPT_TYPES; ++*type)
		if (word_is(prefix, types[*type].prefix))
			return NULL;
	return error_usage("-F: '%.*s' is no type of event; there are hw, sw, trace, raw, break "
			   "and other",
			   BYTES_ARGUMENTS(prefix.name));
}

/* What one -F asks for. */
struct change {
	unsigned added, removed;
	bool amends;
};

static struct pidx_error *read_change(struct bytes list, struct change *change)
{
	bool is_first = true;
	unsigned field;

	for (struct word word; word_take(&list, &word); is_first = false) {
		if (!is_first && change->amends != (word.sign != 0))
			return error_usage("-F: either all fields of a list have + or -, or none");
		change->amends = word.sign;
		TRY(find_field(word, &field));
		change->added = word.sign == '-' ? change->added & ~field : change->added | field;
		change->removed |= word.sign == '-' ? field : 0;
	}
	return NULL;
}

static struct pidx_error *apply(struct bytes list, struct script_choice *choice)
{
	struct change change = { 0 };
	unsigned only;

	TRY(take_type(&list, &only));
	TRY(read_change(list, &change));
	if (only == SCRIPT_TYPES && !change.amends && !change.added)
		return error_usage("-F names no field");
	if (only != SCRIPT_TYPES && only != SCRIPT_TRACEPOINT && change.added & FIELD(TRACE))
		return error_usage("-F: only tracepoints have the field 'trace'");
	for (unsigned type = 0; type < SCRIPT_TYPES; type++) {
		struct type_choice *own = &choice->of_type[type];
		unsigned added = change.added & ~(type == SCRIPT_TRACEPOINT ? 0 : FIELD(TRACE)),
			 kept = change.amends ? ~change.removed : 0;

		if (only == SCRIPT_TYPES || only == type)
			*own = (struct type_choice){ (own->fields & kept) | added,
						     (own->named & kept) | added, true };
	}
	return NULL;
}

struct pidx_error *script_choose(const char *fields, struct script_choice *out)
{
	for (unsigned type = 0; type < SCRIPT_TYPES; type++)
		out->of_type[type] = (struct type_choice){ .fields = types[type].usual };
	for (const char *next = fields, *end; next; next = *end ? end + 1 : NULL) {
		end = strchrnul(next, '\n');
		TRY(apply((struct bytes){ (const uint8_t *)next, (size_t)(end - next) }, out));
	}
	return NULL;
}

struct pidx_error *script_fit(const char *event, const struct pidx_attr *attr, unsigned named,
			      unsigned *fields)
{
	for (unsigned i = 0; i < SCRIPT_FIELDS; i++) {
		if (!known[i].sample_type || attr->sample_type & known[i].sample_type)
			continue;
		if (named & 1U << i)
			return error_new("the samples of %s were recorded without '%s'%s%s", event,
					 known[i].name,
					 known[i].remedy ? "; it takes perf record " : "",
					 known[i].remedy ? known[i].remedy : "");
		*fields &= ~(1U << i);
	}
	if (named & FIELD(SYMOFF) && !(*fields & FIELD(SYM)))
		return error_usage("-F: symoff needs sym");
	if (named & FIELD(SRCLINE) && !(*fields & FIELD(IP)))
		return error_usage("-F: srcline needs ip");
	return NULL;
}
