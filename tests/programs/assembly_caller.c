/* Calls the functions of assembly.S; with an argument, only the one that hides its caller. */
typedef void function(long rounds);

function plain, pushing, aligned, calling, counted, unlabelled, after_its_cfi, endless, misleading;

static volatile int sink;

__attribute__((noinline)) static void caller(function *callee)
{
	callee(60000000);
	sink++;
}

int main(int argc, char **argv)
{
	function *const all[] = { plain,   pushing,    aligned,	      calling,
				  counted, unlabelled, after_its_cfi, endless };

	(void)argv;
	for (int i = 0; i < 8; i++)
		caller(argc > 1 ? misleading : all[i]);
	return 0;
}
