// Inlined functions that g++ names alike, and a lambda that is not inlined.
#define INLINED __attribute__((always_inline))

static volatile long sink;
static const long rounds = 50000000;

namespace
{
struct Parser {
	INLINED static void run()
	{
		for (long i = 0; i < rounds; i++)
			sink += i;
	}
};

struct Job {
	INLINED static void run()
	{
		Parser::run();
		for (long i = 0; i < rounds; i++)
			sink ^= i;
	}
};
} // namespace

__attribute__((noinline)) void work()
{
	auto add = [](long count) __attribute__((noinline))
	{
		for (long i = 0; i < count; i++)
			sink += i;
	};

	add(rounds + sink);
	sink++;
}

int main()
{
	work();
	Job::run();
}
