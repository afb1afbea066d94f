#include "timeline/binaries.h"

#define KERNEL_NAME "[kernel.kallsyms]"

enum {
	INJECTED_GENERATION = 1 /* what `perf inject` writes for all its files */
};

static struct pidx_error *add(struct binaries *binaries, struct binary binary, uint32_t *number)
{
	*number = (uint32_t)binaries->list.count;
	TRY(arena_printf(&binaries->arena, &binary.path, "%s", binary.path));
	TRY(arena_printf(&binaries->arena, &binary.name, "%s",
			 binary.name ? binary.name : path_base(binary.path)));
	return vec_push(&binaries->list, binary);
}

static const char *name_at(const struct binaries *binaries, uint32_t name)
{
	return strings_at(&binaries->recording->sideband.names, name);
}

static struct pidx_error *path_entry(struct binaries *binaries, const char *path,
				     struct path_entry **entry)
{
	uint32_t name;

	TRY(strings_add(&binaries->recording->sideband.names, path, &name));
	return dict_get(&binaries->by_path, &name, entry);
}

/* The header lists the kernel under the name of whatever its symbols were read from. */
static bool is_kernel_image(const struct build_id_entry *entry, const char *path)
{
	return entry->in_kernel && (starts_with(path, "[kernel.") ||
				    (path[0] != '[' && !strstr(path_base(path), ".ko")));
}

struct pidx_error *binaries_init(struct binaries *binaries, struct recording *recording)
{
	static const char *const fixed[BINARIES_FIXED] = { "[unknown]", "[guest.kernel.kallsyms]",
							   "[guest]" };
	uint32_t number;

	binaries->recording = recording;
	for (size_t i = 0; i < BINARIES_FIXED; i++)
		TRY(add(binaries, (struct binary){ .path = fixed[i] }, &number));
	vec_each(listed, &recording->build_ids) {
		struct path_entry *entry;

		if (is_kernel_image(listed, name_at(binaries, listed->path)))
			TRY(path_entry(binaries, KERNEL_NAME, &entry));
		else
			TRY(dict_get(&binaries->by_path, &listed->path, &entry));
		entry->ids_differ |=
			entry->build_id.size && !build_id_equal(&entry->build_id, &listed->id);
		entry->build_id = listed->id;
	}
	return vec_resize(&binaries->of_file, recording->sideband.files.count);
}

void binaries_deinit(struct binaries *binaries)
{
	vec_deinit(&binaries->list);
	vec_deinit(&binaries->of_file);
	vec_deinit(&binaries->rewritten_after);
	dict_deinit(&binaries->by_key);
	dict_deinit(&binaries->by_path);
	arena_deinit(&binaries->arena);
}

/* The header has a build-id per path, read when the run was over: it is the last file's. */
static struct pidx_error *take_listed_id(struct binaries *binaries, uint32_t number)
{
	struct binary *binary = &binaries->list.at[number];
	struct path_entry *entry;

	TRY(path_entry(binaries, binary->low ? "[vdso32]" : binary->path, &entry));
	if (binary->low && !entry->build_id.size)
		TRY(path_entry(binaries, binary->path, &entry));
	struct binary *earlier = &binaries->list.at[entry->latest];

	if (earlier->file.inode && binary->file.inode &&
	    (earlier->file.inode != binary->file.inode ||
	     earlier->file.generation != binary->file.generation) &&
	    earlier->file.major == binary->file.major &&
	    earlier->file.minor == binary->file.minor && !earlier->file.build_id.size) {
		earlier->build_id = (struct build_id){ 0 };
		earlier->doubtful = true;
	}
	entry->latest = number;
	if (binary->build_id.size)
		return NULL;
	binary->id_from_path = !binary->injected;
	binary->doubtful = entry->ids_differ;
	if (!entry->ids_differ)
		binary->build_id = entry->build_id;
	return NULL;
}

/* Finds or adds the binary. `place` tells apart those of one name. */
static struct pidx_error *intern(struct binaries *binaries, struct binary binary, uint64_t place,
				 uint32_t *number)
{
	struct binary_entry wanted = { .key = { place, binary.kind, binary.file.name,
						binary.build_id } };
	struct binary_entry *entry;

	TRY(dict_get(&binaries->by_key, &wanted.key, &entry));
	uint64_t generation = binaries->list.at[entry->binary].file.generation;
	bool inode_reused =
		generation && binary.file.generation && generation != binary.file.generation;

	*number = entry->binary;
	if (entry->binary && !inode_reused) {
		if (!generation)
			binaries->list.at[*number].file.generation = binary.file.generation;
		return NULL;
	}
	TRY(add(binaries, binary, number));
	entry->binary = *number;
	return binary.kind == BINARY_NOWHERE || binary.kind >= BINARY_KERNEL_SYMBOL
		       ? NULL
		       : take_listed_id(binaries, *number);
}

/* "/lib/modules/…/snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *module_name(const char *path, struct text *out)
{
	const char *base = path_base(path), *suffix = strstr(base, ".ko");

	if (base[0] == '[' || !suffix)
		return base;
	text_set(out, "[%.*s]", (int)(suffix - base), base);
	for (size_t i = 0; i < out->size; i++)
		if (out->bytes[i] == '-')
			out->bytes[i] = '_';
	return text_string(out);
}

static struct pidx_error *of_kernel_mapping(struct binaries *binaries, struct binary binary,
					    uint32_t *number)
{
	SCOPED_TEXT name = { 0 };
	bool image = starts_with(binary.path, "[kernel.");

	*number = BINARY_UNKNOWN;
	if (image || starts_with(binary.path, "__entry_SYSCALL_64_trampoline")) {
		const char *bracket = strchr(binary.path, ']');

		TRY(arena_printf(&binaries->arena, &binary.reference, "%s",
				 image && bracket ? bracket + 1 : ""));
		binary.kind = BINARY_KERNEL;
		binary.path = KERNEL_NAME;
		binary.file.name = 0;
		return intern(binaries, binary, 0, number);
	}
	if (binary.path[0] != '/' && binary.path[0] != '[')
		return NULL;
	binary.kind = BINARY_MODULE;
	binary.name = module_name(binary.path, &name);
	return intern(binaries, binary, binary.start, number);
}

static bool is_nameless(const char *path)
{
	return strcmp(path, "//anon") == 0 || starts_with(path, "/dev/zero") ||
	       starts_with(path, "/anon_hugepage") || starts_with(path, "[stack") ||
	       starts_with(path, "/SYSV") || strcmp(path, "[heap]") == 0;
}

/* Some JIT compilers keep their code in memory with a name of its own. */
bool binaries_is_anonymous(const char *path, const struct build_id *id)
{
	return is_nameless(path) ||
	       (!id->size && (starts_with(path, "/memfd:") || starts_with(path, "[anon")));
}

static struct pidx_error *of_anonymous_code(struct binaries *binaries, struct binary binary,
					    uint32_t *number)
{
	SCOPED_TEXT name = { 0 };

	if (is_nameless(binary.path)) {
		binary.name = text_set(&name, "[JIT] tid %d", binary.pid);
		binary.file.name = 0;
	}
	binary.kind = BINARY_ANONYMOUS;
	binary.file.generation = 0;
	return intern(binaries, binary, (uint32_t)binary.pid, number);
}

struct pidx_error *binaries_of_moved_code(struct binaries *binaries, int32_t pid, uint32_t *number)
{
	return of_anonymous_code(binaries, (struct binary){ .path = "//anon", .pid = pid }, number);
}

/* Each of its members is a binary of its own, known by where its code lies. */
static bool is_archive(const char *path)
{
	static const char *const suffixes[] = { ".apk", ".zip", ".jar", ".aar", ".whl", ".pyz" };

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (ends_with(path, suffixes[i]))
			return true;
	return false;
}

static struct pidx_error *of_user_mapping(struct binaries *binaries, const struct change *change,
					  struct binary binary, uint32_t *number)
{
	if (change->executable && binaries_is_anonymous(binary.path, &binary.build_id))
		return of_anonymous_code(binaries, binary, number);
	if (strcmp(binary.path, "[vdso]") == 0) {
		binary.kind = BINARY_VDSO;
		binary.low = change->start <= UINT32_MAX;
		return intern(binaries, binary, binary.low, number);
	}
	if (binary.path[0] == '[' || is_nameless(binary.path))
		return intern(binaries, binary, 0, number);
	binary.kind = BINARY_FILE;
	binary.injected = binary.file.generation == INJECTED_GENERATION &&
			  starts_with(path_base(binary.path), "jitted-");
	if (binary.injected)
		binary.file.generation = 0;
	if (is_archive(binary.path))
		return intern(binaries, binary, binary.file.inode ^ change->file_offset << 20,
			      number);
	TRY(intern(binaries, binary, binary.file.inode, number));
	binaries->of_file.at[change->subject] = *number;
	return NULL;
}

static struct binary as_recorded(const struct binaries *binaries, const struct change *change)
{
	const struct mapped_file *file =
		&binaries->recording->sideband.files.at[change->subject].key;

	return (struct binary){
		.path = name_at(binaries, file->name),
		.file = *file,
		.build_id = file->build_id,
		.pid = change->pid,
		.start = change->start,
		.length = change->executable ? change->length : 0,
		.file_offset = change->file_offset,
		.time = change->moment.time,
	};
}

struct pidx_error *binaries_of_mapping(struct binaries *binaries, const struct change *change,
				       uint32_t *number)
{
	uint64_t rewritten =
		binaries->rewritten_after.count ? binaries->rewritten_after.at[change->subject] : 0;

	*number = binaries->of_file.at[change->subject];
	if (*number && rewritten && change->moment.time > rewritten &&
	    binaries->list.at[*number].time <= rewritten) {
		struct binary later = as_recorded(binaries, change);

		later.kind = BINARY_FILE;
		TRY(add(binaries, later, number));
		TRY(take_listed_id(binaries, *number));
		binaries->of_file.at[change->subject] = *number;
	} else if (!*number) {
		struct binary binary = as_recorded(binaries, change);

		if (binary.file.in_kernel)
			return of_kernel_mapping(binaries, binary, number);
		TRY(of_user_mapping(binaries, change, binary, number));
	}
	struct binary *binary = &binaries->list.at[*number];

	binary->last_pid = change->pid;
	if (!binary->length && change->executable) {
		binary->start = change->start;
		binary->length = change->length;
		binary->file_offset = change->file_offset;
	}
	return NULL;
}

struct pidx_error *binaries_of_kernel_symbol(struct binaries *binaries, const struct change *change,
					     uint32_t inside, uint32_t *number)
{
	struct binary binary = as_recorded(binaries, change);

	binary.kind = BINARY_KERNEL_SYMBOL;
	if (inside && binaries->list.at[inside].kind != BINARY_KERNEL_SYMBOL)
		binary.name = binaries->list.at[inside].name;
	return intern(binaries, binary, change->start, number);
}

struct pidx_error *binaries_of_object(struct binaries *binaries, const char *path, uint32_t *number)
{
	struct binary binary = { .kind = BINARY_FILE, .path = path };
	struct path_entry *entry;

	TRY(path_entry(binaries, path, &entry));
	*number = entry->latest;
	binary.file.name = entry->key;
	if (binaries->list.at[*number].kind != BINARY_FILE)
		TRY(intern(binaries, binary, 0, number));
	binaries->list.at[*number].named_by_user = true;
	return NULL;
}

/* The one build-id of the files that were mapped from its path, here or under some root. */
static struct build_id recorded_id(const struct binaries *binaries, const struct binary *object)
{
	SCOPED(release_memory) char *real = realpath(object->path, NULL);
	struct build_id id = { 0 };

	vec_each(other, &binaries->list) {
		if (other->kind != BINARY_FILE || !other->build_id.size || other->named_by_user ||
		    other->path[0] != '/' ||
		    !(ends_with(object->path, other->path) ||
		      (real && ends_with(real, other->path))))
			continue;
		if (id.size && !build_id_equal(&id, &other->build_id))
			return (struct build_id){ 0 };
		id = other->build_id;
	}
	return id;
}

void binaries_identify_objects(struct binaries *binaries)
{
	vec_each(binary, &binaries->list)
		if (binary->named_by_user && !binary->build_id.size && !binary->file.inode)
			binary->build_id = recorded_id(binaries, binary);
}
