/* The second opinion: libunwind, through its remote interface, for the host's architecture. */
#include "base/on_demand.h"
#include "unwind/fde_table.h"
#include "unwind/unwinder.h"

#include <libunwind.h>

#if defined(__x86_64__)
#define HOST_ARCH (&arch_x86_64)
#elif defined(__i386__)
#define HOST_ARCH (&arch_i386)
#elif defined(__aarch64__)
#define HOST_ARCH (&arch_aarch64)
#elif defined(__s390x__)
#define HOST_ARCH (&arch_s390x)
#elif defined(__riscv)
#define HOST_ARCH (&arch_riscv64)
#else
#define HOST_ARCH NULL
#endif

/* libunwind exports this for such clients, but does not declare it. */
#define search_table UNW_OBJ(dwarf_search_unwind_table)
int search_table(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);

#define FUNCTIONS(each)                                                                            \
	each(unw_create_addr_space) each(unw_destroy_addr_space) each(unw_set_caching_policy)      \
		each(unw_flush_cache) each(unw_init_remote) each(unw_step) each(unw_get_reg)       \
			each(unw_get_save_loc) each(search_table)
#define LIBRARY_OF(target) "libunwind-" ON_DEMAND_TEXT(target) ".so.8"

/* A made table is shown to libunwind here, where no process has memory. */
#define TABLE_ADDRESS ((unw_word_t)-1 << 28)

/* libunwind follows an expression's jumps for ever, but reads each of its bytes through us. */
enum {
	MOST_READS_PER_STEP = 1 << 18
};

struct made_table {
	uint32_t key; /* the binary */
	struct fde_table table;
};

struct session {
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	unw_addr_space_t addresses;
	uint32_t version; /* of the address space that libunwind's cache is for */
	DICT(struct made_table) tables;

	/* Of the sample in hand. */
	struct unwind_world *world;
	const struct address_space *space;
	struct machine machine; /* where libunwind last started from */
	/* Of the frame in hand. */
	struct code_place place;
	uint64_t bias;
	unw_dyn_info_t info;
	struct bytes table;
	size_t reads;
};

static void destroy(void *state)
{
	struct session *session = state;

	if (session->addresses)
		session->call.unw_destroy_addr_space(session->addresses);
	vec_each(made, &session->tables)
		text_deinit(&made->table.image);
	dict_deinit(&session->tables);
	free(session);
}

static void describe_linkers_table(const struct cfi_table *table, uint64_t bias,
				   unw_dyn_info_t *info)
{
	info->format = UNW_INFO_FORMAT_REMOTE_TABLE;
	info->u.rti.segbase = bias + table->header;
	info->u.rti.table_data = info->u.rti.segbase + CFI_HEADER_SIZE;
	info->u.rti.table_len = table->pairs.size / sizeof(unw_word_t);
}

static struct pidx_error *describe_made_table(struct session *session,
					      const struct code_place *place, uint64_t bias,
					      unw_dyn_info_t *info)
{
	size_t known = session->tables.count;
	struct made_table *made;

	TRY(dict_get(&session->tables, &place->binary, &made));
	if (session->tables.count > known)
		TRY(fde_table_make(&place->tables->cfi, &made->table));
	session->table =
		(struct bytes){ (const uint8_t *)made->table.image.bytes, made->table.image.size };
	info->format = UNW_INFO_FORMAT_IP_OFFSET;
	info->start_ip = bias + made->table.first_address;
	info->gp = bias;
	info->u.rti.segbase = TABLE_ADDRESS;
	info->u.rti.table_data = TABLE_ADDRESS + made->table.table_offset;
	info->u.rti.table_len = made->table.count * 8 / sizeof(unw_word_t);
	return NULL;
}

/* Before every step, since libunwind also reads the file for the rules that it has cached. */
static struct pidx_error *turn_to(struct session *session, uint64_t address)
{
	unw_dyn_info_t *info = &session->info;

	*info = (unw_dyn_info_t){ .end_ip = (unw_word_t)-1 };
	TRY(unwind_world_place(session->world, session->space, address, &session->place));
	session->bias = address - session->place.address;
	if (!session->place.tables)
		return NULL;
	const struct cfi *cfi = &session->place.tables->cfi;

	if (cfi->debug_frame.sorted.count || !cfi->eh_frame.pairs.size)
		return describe_made_table(session, &session->place, session->bias, info);
	describe_linkers_table(&cfi->eh_frame, session->bias, info);
	return NULL;
}

static int find_proc_info(unw_addr_space_t addresses, unw_word_t ip, unw_proc_info_t *out,
			  int need_info, void *context)
{
	struct session *session = context;
	int result = -UNW_ENOINFO;

	if (session->info.u.rti.table_len && ip >= session->info.start_ip) {
		out->gp = session->info.gp;
		result = session->call.search_table(addresses, ip, &session->info, out, need_info,
						    context);
	}
	/* It would go on to guess, and on s390x to read this process's own memory. */
	return result == -UNW_ENOINFO ? -UNW_EINVAL : result;
}

static int access_memory(unw_addr_space_t addresses, unw_word_t address, unw_word_t *value,
			 int write, void *context)
{
	struct session *session = context;
	const struct machine *machine = &session->machine;
	struct code_place place = { .object = session->place.object,
				    .address = address - session->bias };
	struct cursor c = cursor_over(session->table, false);
	uint64_t word;

	(void)addresses;
	*value = 0;
	if (++session->reads > MOST_READS_PER_STEP)
		return -UNW_EINVAL;
	if (!write && machine_read(machine, address, &word)) {
		*value = (unw_word_t)word;
		return 0;
	}
	if (address >= TABLE_ADDRESS)
		cursor_take(&c, address - TABLE_ADDRESS);
	else
		c = code_at(&place);
	if (c.left)
		memcpy(value, c.next, c.left < sizeof(*value) ? c.left : sizeof(*value));
	/* It also reads what was popped, and pointers to personality routines, which do not matter.
	 */
	bool above_copy =
		address >= machine->stack_start && address - machine->stack_start < 8 << 20;
	return write || (above_copy && !c.left) ? -UNW_EINVAL : 0;
}

/* libunwind numbers registers as DWARF does, but for those of i386. */
static uint64_t dwarf_column(unw_regnum_t number)
{
#if defined(__i386__)
	static const uint8_t columns[] = {
		[UNW_X86_EAX] = 0, [UNW_X86_ECX] = 1, [UNW_X86_EDX] = 2, [UNW_X86_EBX] = 3,
		[UNW_X86_ESP] = 4, [UNW_X86_EBP] = 5, [UNW_X86_ESI] = 6, [UNW_X86_EDI] = 7,
	};

	if ((size_t)number < COUNT_OF(columns))
		return columns[number];
#endif
	return (uint64_t)number;
}

static int access_register(unw_addr_space_t addresses, unw_regnum_t number, unw_word_t *value,
			   int write, void *context)
{
	const struct machine *machine = &((struct session *)context)->machine;
	int slot = machine_slot(machine->arch, dwarf_column(number));
	uint64_t word = machine->pc;

	(void)addresses;
	/* The program counter is the one beyond the machine's registers that it asks for. */
	if (write || (slot != NO_REGISTER && !machine_register(machine, (unsigned)slot, &word)))
		return -UNW_EBADREG;
	*value = (unw_word_t)word;
	return 0;
}

/* On s390x a leaf saves the stack pointer and others in floating-point registers. */
static int access_float_register(unw_addr_space_t addresses, unw_regnum_t number,
				 unw_fpreg_t *value, int write, void *context)
{
	unw_word_t word = 0;
	int result = access_register(addresses, number, &word, write, context);

	memcpy(value, &word, sizeof(word));
	return result;
}

static void put_unwind_info(unw_addr_space_t addresses, unw_proc_info_t *info, void *context)
{
	(void)addresses, (void)info, (void)context;
}

static int no_dynamic_info(unw_addr_space_t addresses, unw_word_t *list, void *context)
{
	(void)addresses, (void)context;
	*list = 0;
	return -UNW_ENOINFO;
}

/* libunwind 1.8 asks on aarch64, without looking whether it may. */
static int no_name(unw_addr_space_t addresses, unw_word_t ip, char *name, size_t size,
		   unw_word_t *offset, void *context)
{
	(void)addresses, (void)ip, (void)size, (void)context;
	*name = '\0';
	*offset = 0;
	return -UNW_ENOINFO;
}

static struct pidx_error *start_session(struct unwinder *unwinder)
{
	unw_accessors_t accessors = { .find_proc_info = find_proc_info,
				      .put_unwind_info = put_unwind_info,
				      .get_dyn_info_list_addr = no_dynamic_info,
				      .access_mem = access_memory,
				      .access_reg = access_register,
				      .access_fpreg = access_float_register,
				      .get_proc_name = no_name };
	struct session *session = unwinder->state = calloc(1, sizeof(*session));

	if (!session)
		return error_no_memory();
	session->world = unwinder->rules.world;
	TRY(on_demand_load(LIBRARY_OF(UNW_TARGET), FUNCTIONS(ON_DEMAND_NAME), &session->call));
	session->addresses = session->call.unw_create_addr_space(&accessors, 0);
	if (!session->addresses)
		return error_no_memory();
	/* The first such call sets up libunwind's globals, in part outside its own lock. */
	SCOPED_LOCK(&session->world->lock);
	session->call.unw_set_caching_policy(session->addresses, UNW_CACHE_GLOBAL);
	return NULL;
}

/* libunwind takes the address for an interrupted one, so a return address is put within its call.
 */
static bool start_at(struct session *session, const struct unwound *frame, unw_cursor_t *cursor)
{
	session->machine = *frame->machine;
	session->machine.pc = frame->site.address - frame->site.is_return;
	return session->call.unw_init_remote(cursor, session->addresses, session) == 0;
}

/*
 * Of a step after which libunwind sees no caller. On aarch64 its version 1.8 sees none if the
 * caller's frame pointer is zero, as it is in _start and may be in any code that has no use for it.
 */
static bool has_lost_caller(struct session *session, unw_cursor_t *cursor, unw_word_t *ip)
{
	enum {
		FRAME_POINTER = 29,
		LINK = 30
	};
	unw_save_loc_t link;
	unw_word_t pointer;

	if (session->machine.arch != &arch_aarch64 ||
	    session->call.unw_get_reg(cursor, FRAME_POINTER, &pointer) || pointer ||
	    session->call.unw_get_save_loc(cursor, LINK, &link))
		return false;
	*ip = 0;
	if (link.type == UNW_SLT_MEMORY)
		access_memory(NULL, link.u.addr, ip, false, session);
	if (link.type == UNW_SLT_REG)
		access_register(NULL, link.u.regnum, ip, false, session);
	return *ip;
}

/* Leaves the frame without a rule if libunwind finds no caller. */
static struct pidx_error *step_by_libunwind(struct unwinder *unwinder, unw_cursor_t *cursor,
					    struct unwound *frame, bool *may_go_on)
{
	struct session *session = unwinder->state;
	bool signal = frame->rule->signal;
	unw_word_t ip, sp, last_sp;

	TRY(turn_to(session, frame->site.address - frame->site.is_return));
	session->reads = 0;
	frame->rule = NULL;
	if (session->call.unw_get_reg(cursor, UNW_REG_SP, &last_sp))
		return NULL;
	int result = session->call.unw_step(cursor);

	*may_go_on = result > 0;
	if (!(*may_go_on ? !session->call.unw_get_reg(cursor, UNW_REG_IP, &ip)
			 : !result && has_lost_caller(session, cursor, &ip)) ||
	    session->call.unw_get_reg(cursor, UNW_REG_SP, &sp) ||
	    (sp < last_sp + frame->site.is_return && !signal))
		return NULL;
	frame->site = (struct site){ ip, SPACE_USER, !signal };
	return unwinder_return_site(unwinder, session->machine.arch, session->space, &frame->site,
				    &frame->rule);
}

/*
 * libunwind takes every step that a file's CFI describes. Elsewhere it would guess, and skip
 * callers. So the rules go along for as long as the two agree, take those steps, and say why the
 * stack ends.
 */
static struct pidx_error *walk(struct unwinder *unwinder, struct unwound frame, sites *chain,
			       enum stack_end *end)
{
	struct session *session = unwinder->state;
	bool agree = true, started = false;
	unw_cursor_t cursor;

	for (size_t frames = 0; frames < UNWIND_MOST_FRAMES; frames++) {
		struct unwound own = frame;
		bool described = frame.rule->from_cfi;

		*end = END_BAD_FRAME;
		if (described && !started && !(agree && start_at(session, &frame, &cursor)))
			return NULL;
		started = described;
		if (agree)
			TRY(unwinder_step(unwinder, session->space, &own, end));
		if (described)
			TRY(step_by_libunwind(unwinder, &cursor, &frame, &started));
		else
			frame = own;
		if (described ? !frame.rule : *end != STEPPED) {
			*end = *end == STEPPED ? END_BAD_FRAME : *end;
			return NULL;
		}
		agree = *end == STEPPED && own.site.address == frame.site.address;
		TRY(vec_push(chain, frame.site));
	}
	*end = END_DEPTH_LIMIT;
	return NULL;
}

static struct pidx_error *unwind(struct unwinder *unwinder, const struct address_space *space,
				 struct machine *machine, sites *chain, enum stack_end *end)
{
	struct unwound frame = { machine, { machine->pc, SPACE_USER, false }, NULL };

	if (machine->arch != HOST_ARCH || machine->swap)
		return error_new(
			"libunwind unwinds only this machine's architecture, and there are %s stacks; use --unwinder rules",
			machine->arch->name);
	if (!unwinder->state)
		TRY(start_session(unwinder));
	struct session *session = unwinder->state;

	if (session->version != space->version)
		session->call.unw_flush_cache(session->addresses, 0, 0);
	session->version = space->version;
	session->space = space;
	TRY(rulebook_find(&unwinder->rules, machine->arch, space, frame.site, &frame.rule));
	*end = END_NO_BINARY;
	return frame.rule ? walk(unwinder, frame, chain, end) : NULL;
}

const struct unwinder_operations unwind_by_libunwind = { .unwind = unwind, .destroy = destroy };
