/* Runs x86-64 code without frame pointers from anonymous memory. With an argument, it describes the
 * code in a jitdump. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
	CODE_SIZE = 16,
	LOAD = 0,
	UNWINDING = 4
};

/* sub %rsi, %rsp; 1: dec %rdi; jnz 1b; add %rsi, %rsp; ret. Only CFI can say how large this frame
 * is. */
static const uint8_t sized_by_argument[CODE_SIZE] =
	"\x48\x29\xf4\x48\xff\xcf\x75\xfb\x48\x01\xf4\xc3";
/* push %rbx; 1: dec %rdi; jnz 1b; pop %rbx; ret */
static const uint8_t pushing[CODE_SIZE] = "\x53\x48\xff\xcf\x75\xfb\x5b\xc3";
/* push %rbx; call *%rdx; pop %rbx; ret */
static const uint8_t calling[CODE_SIZE] = "\x53\xff\xd2\x5b\xc3";

static FILE *dump;
static volatile long sink;

static void put(const void *bytes, size_t size)
{
	if (dump)
		fwrite(bytes, 1, size, dump);
}

#define PUT(type, ...) put((type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void begin_record(uint32_t type, size_t size)
{
	PUT(uint32_t, type, 16 + (uint32_t)size);
	PUT(uint64_t, now());
}

/* An .eh_frame for sized_by_argument, as if it followed the code, and a header without entries. */
static void describe_frame(uint8_t size)
{
	begin_record(UNWINDING, 24 + 64);
	PUT(uint64_t, 64, 12, 0);
	PUT(uint32_t, 20, 0);
	PUT(uint8_t, 1, 'z', 'R', 0, 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0);
	PUT(int32_t, 20, 28, -(CODE_SIZE + 32), CODE_SIZE);
	PUT(uint8_t, 0, 0x43, 0x0e, size + 8, 0x48, 0x0e, 8, 0, 0, 0, 0, 0);
	PUT(uint8_t, 1, 0x1b, 3, 0x3b);
	PUT(int32_t, -56, 0);
}

static void load(void *place, const uint8_t *code, const char *name)
{
	static uint64_t number;

	number++;
	memcpy(place, code, CODE_SIZE);
	begin_record(LOAD, 40 + strlen(name) + 1 + CODE_SIZE);
	PUT(int32_t, getpid(), getpid());
	PUT(uint64_t, (uintptr_t)place, (uintptr_t)place, CODE_SIZE, number);
	put(name, strlen(name) + 1);
	put(code, CODE_SIZE);
}

static void native(long rounds)
{
	while (rounds--)
		__asm__ volatile("");
}

__attribute__((noinline)) static void enter(void *code, long frame_size)
{
	((void (*)(long, long, void (*)(long)))code)(100000000, frame_size, native);
	sink++;
}

static void start_dump(void)
{
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	if (!dump ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		_exit(1);
	PUT(int32_t, 0x4A695444, 1, 40, 62, 0, getpid());
	PUT(uint64_t, now(), 0);
}

int main(int argc, char **argv)
{
	void *place = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)argv;
	if (argc > 1)
		start_dump();
	for (uint8_t size = 24; size < 100; size += 64) {
		describe_frame(size);
		load(place, sized_by_argument, size == 24 ? "described" : "described_again");
		enter(place, size);
	}
	load(place, pushing, "undescribed");
	enter(place, 0);
	load(place, calling, "calling");
	enter(place, 0);
	return 0;
}
