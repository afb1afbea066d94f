#include "mkperf/mkperf.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
	"mkperf writes perf recordings for tests and benchmarks.\n"
	"\n"
	"  mkperf example FOLDER      a ppc64 recording of `sprintft`, with its binaries\n"
	"  mkperf random OUT          a seeded workload\n"
	"      --seed N  --samples N  --processes N  --functions N  --depth N  --events N\n"
	"      --symfs FOLDER         write its binaries there\n"
	"      --truth FILE           write each sample there: event pid tid cpu time period stack\n"
	"  mkperf branches OUT        branch records of a walk through a binary, whose listing by\n"
	"                             objdump -d --no-show-raw-insn is on standard input\n"
	"      --binary FILE  --seed N  --samples N  --processes N  --depth N  --branch-type BITS\n"
	"      --paths N              at most so many distinct walks\n"
	"      --noise N              faults of the hardware in 1,000 entries\n"
	"  mkperf schedule OUT        seeded threads that run, wait, wake each other, fork and exit\n"
	"      --seed N  --switches N  --threads N  --cpus N  --symfs FOLDER\n"
	"      --evidence WORDS       any of records, switch, waking, counted (context-switches), clock,\n"
	"                             wide (as with -a), cpu0 (as with -C0) and nocpu;\n"
	"                             by default records,switch,waking,clock\n"
	"      --losses N             so many steps in a thousand start a loss of records\n"
	"      --tid-offset N         of the tids in tracepoints, as in a pid namespace\n"
	"      --truth FILE           write each interval there: tid life start end state function waker,\n"
	"                             where the waker is a tid, 0 for an interrupt, or -1\n"
	"  mkperf script OUT          the records that standard input lists; see docs/development.md\n"
	"\n"
	"The form of OUT, which may be - with --pipe:\n"
	"  --big-endian  --32-bit  --pipe  --zstd 1|2  --old-magic  --unfinished  --attr-size N\n"
	"  --hostname NAME  --os-release NAME  --arch NAME  --option WORD (of its command line)\n";

void build_id_of(const char *name, uint8_t *id)
{
	uint64_t state = 0;

	for (; *name; name++)
		state = random_next(&state) + (uint8_t)*name;
	for (size_t i = 0; i < WRITER_BUILD_ID; i++)
		id[i] = (uint8_t)random_next(&state);
}

static uint64_t number(const char *text)
{
	char *end;
	uint64_t value = strtoull(text, &end, 0);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

int main(int argc, char **argv)
{
	struct container_form form = { 0 };
	struct workload workload = { .seed = 1,
				     .samples = 10000,
				     .processes = 4,
				     .functions = 200,
				     .depth = 20,
				     .events = 1,
				     .switches = 1000,
				     .threads = 12,
				     .cpus = 3,
				     .evidence = "records,switch,waking,clock" };
	uint64_t compression = 0, attr_size = 0;
	const struct {
		const char *name;
		bool *flag;
		uint64_t *number;
		const char **text;
	} settings[] = {
		{ "big-endian", .flag = &form.big_endian },
		{ "32-bit", .flag = &form.narrow },
		{ "pipe", .flag = &form.pipe },
		{ "old-magic", .flag = &form.old_magic },
		{ "unfinished", .flag = &form.unfinished },
		{ "zstd", .number = &compression },
		{ "attr-size", .number = &attr_size },
		{ "option", .text = &form.option },
		{ "hostname", .text = &form.hostname },
		{ "os-release", .text = &form.os_release },
		{ "arch", .text = &form.arch },
		{ "seed", .number = &workload.seed },
		{ "samples", .number = &workload.samples },
		{ "processes", .number = &workload.processes },
		{ "functions", .number = &workload.functions },
		{ "depth", .number = &workload.depth },
		{ "events", .number = &workload.events },
		{ "paths", .number = &workload.paths },
		{ "noise", .number = &workload.noise },
		{ "branch-type", .number = &workload.branch_type },
		{ "binary", .text = &workload.binary },
		{ "switches", .number = &workload.switches },
		{ "threads", .number = &workload.threads },
		{ "cpus", .number = &workload.cpus },
		{ "losses", .number = &workload.losses },
		{ "tid-offset", .number = &workload.tid_offset },
		{ "evidence", .text = &workload.evidence },
		{ "symfs", .text = &workload.symfs },
		{ "truth", .text = &workload.truth },
	};
	enum {
		SETTINGS = sizeof(settings) / sizeof(*settings)
	};
	struct option options[SETTINGS + 2] = { [SETTINGS] = { "help", no_argument, NULL, 'h' } };
	struct container container;

	for (int i = 0; i < SETTINGS; i++)
		options[i] = (struct option){ settings[i].name, !settings[i].flag, NULL, i };
	for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
		if (option >= SETTINGS)
			return option == 'h' ? fputs(help, stdout) < 0 : 2;
		if (settings[option].flag)
			*settings[option].flag = true;
		else if (settings[option].number)
			*settings[option].number = number(optarg);
		else if (settings[option].text)
			*settings[option].text = optarg;
	}
	const char *kind = argc - optind == 2 ? argv[optind] : "";
	if (strcmp(kind, "example") == 0) {
		make_example(argv[optind + 1]);
		return 0;
	}
	if (strcmp(kind, "random") != 0 && strcmp(kind, "script") != 0 &&
	    strcmp(kind, "branches") != 0 && strcmp(kind, "schedule") != 0)
		errx(2,
		     "expected example FOLDER, or random, branches, schedule or script OUT; see --help");
	form.compression = (unsigned)compression;
	form.attr_size = attr_size;
	container_open(&container, argv[optind + 1], form);
	if (strcmp(kind, "random") == 0)
		make_random(&container, &workload);
	else if (strcmp(kind, "branches") == 0)
		make_branches(&container, &workload, stdin);
	else if (strcmp(kind, "schedule") == 0)
		make_schedule(&container, &workload);
	else
		make_scripted(&container, stdin);
	container_close(&container);
	return 0;
}
