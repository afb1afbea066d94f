#include "view/server.h"

#include "base/file.h"
#include "output/json.h"
#include "view/page.h"

#include <errno.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/random.h>

enum {
	TOKEN_BYTES = 16,
	MOST_CONNECTIONS = 64,
	LONGEST_REQUEST = 256 << 10, /* a zoom names every frame above it */
	LARGEST_ANSWER = 64 << 20,
	MOST_PARAMETERS = 100,
	IDLE_SECONDS = 60,
	THREAD_STACK = 8 << 20
};

static const char *const headers[][2] = {
	{ "Content-Security-Policy",
	  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
	  "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'" },
	{ "X-Content-Type-Options", "nosniff" },
	{ "Referrer-Policy", "no-referrer" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cache-Control", "no-store" },
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
			     const char *body, size_t size)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
	bool ready = response && MHD_add_response_header(response, "Content-Type", type);

	for (size_t i = 0; ready && i < COUNT_OF(headers); i++)
		ready = MHD_add_response_header(response, headers[i][0], headers[i][1]);
	enum MHD_Result result = ready ? MHD_queue_response(connection, status, response) : MHD_NO;

	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned status, const char *why)
{
	SCOPED_TEXT body = { 0 };
	struct json json = { .out = &body };

	json_object(&json, NULL);
	json_string(&json, "error", why);
	json_finish(&json);
	return body.failed ? MHD_NO
			   : reply(connection, status, "application/json", body.bytes, body.size);
}

/* A page of another site could have its own name lead here. The port differs behind a tunnel. */
static bool is_loopback_host(const char *host)
{
	static const char *const names[] = { "127.0.0.1", "localhost", "[::1]" };

	for (size_t i = 0; host && i < COUNT_OF(names); i++) {
		const char *port = starts_with(host, names[i]) ? host + strlen(names[i]) : "?";

		if (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]))
			return true;
	}
	return false;
}

/* In a time that does not tell how much of the token is right. */
static bool has_token(const struct server *server, const char *path)
{
	volatile unsigned differences = 0;

	if (strlen(path) < server->prefix.size)
		return false;
	for (size_t i = 0; i < server->prefix.size; i++)
		differences |= (unsigned)(path[i] ^ server->prefix.bytes[i]);
	return !differences;
}

/* There is room for all. */
static enum MHD_Result note_parameter(void *context, enum MHD_ValueKind kind, const char *name,
				      const char *value)
{
	vec_parameter *parameters = context;

	(void)kind;
	if (*name)
		parameters->at[parameters->count++] = (struct parameter){ name, value };
	return MHD_YES;
}

static struct pidx_error *read_parameters(struct MHD_Connection *connection, vec_parameter *out)
{
	if (MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, NULL, NULL) >
	    MOST_PARAMETERS)
		return error_usage("a request has at most %d parameters", MOST_PARAMETERS);
	TRY(vec_reserve(out, MOST_PARAMETERS));
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, note_parameter, out);
	return NULL;
}

struct body {
	struct text text;
	bool too_large;
};

static ssize_t add_to_body(void *context, const char *bytes, size_t size)
{
	struct body *body = context;

	body->too_large |= size > LARGEST_ANSWER - body->text.size;
	if (body->too_large) {
		errno = EFBIG;
		return 0;
	}
	text_append(&body->text, bytes, size);
	return (ssize_t)size;
}

static struct pidx_error *write_answer(const struct server *server,
				       struct MHD_Connection *connection, const char *what,
				       struct body *body)
{
	SCOPED(vec_deinit) vec_parameter parameters = { 0 };

	TRY(read_parameters(connection, &parameters));
	FILE *stream = fopencookie(body, "w", (cookie_io_functions_t){ .write = add_to_body });

	if (!stream)
		return error_no_memory();
	struct pidx_error *error = view_answer(server->source, what, &parameters, stream);

	fclose(stream);
	if (!body->too_large)
		return error ? error : text_check(&body->text);
	pidx_error_free(error);
	return error_usage("the answer is larger than %d MB; select less, or ask pquery",
			   LARGEST_ANSWER >> 20);
}

static enum MHD_Result answer(const struct server *server, struct MHD_Connection *connection,
			      const char *what)
{
	struct body body = { 0 };
	struct pidx_error *error = write_answer(server, connection, what, &body);
	SCOPED_TEXT text = body.text;

	if (!error)
		return reply(connection, MHD_HTTP_OK, "application/json", text.bytes, text.size);
	enum MHD_Result result =
		refuse(connection,
		       pidx_error_kind(error) == PIDX_USAGE	 ? MHD_HTTP_BAD_REQUEST
		       : pidx_error_kind(error) == PIDX_NO_MATCH ? MHD_HTTP_NOT_FOUND
								 : MHD_HTTP_INTERNAL_SERVER_ERROR,
		       pidx_error_message(error));

	pidx_error_free(error);
	return result;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_size, void **seen)
{
	const struct server *server = context;

	(void)version;
	(void)upload;
	if (!is_loopback_host(MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host")))
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "the host must be 127.0.0.1 or localhost");
	if (!has_token(server, path))
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "open the whole URL that pview printed");
	if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET is answered");
	/* The first call comes before the body. An answer to that one would close the connection.
	 */
	if (!*seen || *upload_size) {
		*seen = connection;
		return *upload_size ? MHD_NO : MHD_YES;
	}
	path += server->prefix.size;
	if (starts_with(path, "api/"))
		return answer(server, connection, path + strlen("api/"));
	const struct page_file *file = page_find(path);

	return file ? reply(connection, MHD_HTTP_OK, file->type, file->text, strlen(file->text))
		    : refuse(connection, MHD_HTTP_NOT_FOUND, "there is no such file");
}

/* libmicrohttpd could do this, but does not say why it fails. */
static struct pidx_error *listen_on_loopback(uint16_t *port, int *fd)
{
	struct sockaddr_in address = { AF_INET, htons(*port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);

	*fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (*fd < 0 || setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(*fd, (struct sockaddr *)&address, size) || listen(*fd, SOMAXCONN) ||
	    getsockname(*fd, (struct sockaddr *)&address, &size))
		return error_system("cannot listen on port %u", *port);
	*port = ntohs(address.sin_port);
	return NULL;
}

struct pidx_error *server_start(struct server *server, const struct explore_source *source,
				uint16_t port)
{
	uint8_t token[TOKEN_BYTES];
	SCOPED_FD listener = -1;

	if (getentropy(token, sizeof(token)))
		return error_system("cannot draw a token");
	server->source = source;
	text_putc(&server->prefix, '/');
	text_hex(&server->prefix, token, sizeof(token));
	text_putc(&server->prefix, '/');
	TRY(text_check(&server->prefix));
	const char *prefix = text_string(&server->prefix);

	TRY(listen_on_loopback(&port, &listener));
	server->daemon = MHD_start_daemon(
		MHD_USE_AUTO_INTERNAL_THREAD, port, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_LIMIT,
		(unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
		(size_t)LONGEST_REQUEST, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
		MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK, MHD_OPTION_END);
	if (!server->daemon)
		return error_system("cannot start the server");
	listener = -1; /* it is the daemon's now */
	text_printf(&server->url, "http://127.0.0.1:%u%s", port, prefix);
	return text_check(&server->url);
}

void server_stop(struct server *server)
{
	if (server->daemon)
		MHD_stop_daemon(server->daemon);
	text_deinit(&server->prefix);
	text_deinit(&server->url);
}
