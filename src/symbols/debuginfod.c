#include "symbols/debuginfod.h"

#include "base/on_demand.h"
#include "base/parallel.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define FUNCTIONS(each)                                                                            \
	each(debuginfod_begin) each(debuginfod_end) each(debuginfod_find_debuginfo)                \
		each(debuginfod_find_executable)

struct debuginfod {
	struct {
		FUNCTIONS(ON_DEMAND_MEMBER)
	} call;
	debuginfod_client *client;
	pthread_mutex_t lock; /* a client serves one thread at a time */
};

struct pidx_error *debuginfod_create(struct debuginfod **out)
{
	const char *urls = getenv(DEBUGINFOD_URLS_ENV_VAR);

	if (!urls || !*urls)
		return error_usage("--debuginfod needs servers in $" DEBUGINFOD_URLS_ENV_VAR);
	struct debuginfod *servers = *out = calloc(1, sizeof(**out));
	if (!servers)
		return error_no_memory();
	pthread_mutex_init(&servers->lock, NULL);
	TRY(on_demand_load("libdebuginfod.so.1", FUNCTIONS(ON_DEMAND_NAME), &servers->call));
	servers->client = servers->call.debuginfod_begin();
	return servers->client ? NULL : error_new("cannot start the debuginfod client");
}

void debuginfod_destroy(struct debuginfod *servers)
{
	if (servers && servers->client)
		servers->call.debuginfod_end(servers->client);
	free(servers);
}

struct pidx_error *debuginfod_fetch(struct debuginfod *servers, const struct build_id *id,
				    bool debug_file, struct text *path)
{
	SCOPED_LOCK(&servers->lock);
	char *copy = NULL;
	int fd = (debug_file ? servers->call.debuginfod_find_debuginfo
			     : servers->call.debuginfod_find_executable)(servers->client, id->bytes,
									 (int)id->size, &copy);

	if (fd < 0) {
		errno = -fd;
		return error_system("debuginfod, %s", debug_file ? "debug file" : "binary");
	}
	close(fd);
	text_set(path, "%s", copy);
	free(copy);
	return text_check(path);
}
