/* pview's HTTP server: on the loopback address, and for whoever knows its URL. */
#pragma once

#include "base/text.h"
#include "view/answer.h"

struct server {
	const struct explore_source *source;
	struct text prefix; /* of every path: the token between slashes */
	struct text url;
	struct MHD_Daemon *daemon;
};

/* `server` starts as zeroes. Port 0 is any free one. One thread answers, a request at a time. */
MUST struct pidx_error *server_start(struct server *server, const struct explore_source *source,
				     uint16_t port);
void server_stop(struct server *server);
