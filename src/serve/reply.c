#include "serve/reply.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "present/page/page.h"
#include "serve/json.h"

#define STATUS_TOO_LARGE 413 /* whose name differs between versions of the library */

/* The page has a policy of its own, which cannot speak of frames. */
static const char *const headers[][2] = {
	{ "Cache-Control", "no-store" },
	{ "Content-Security-Policy", "frame-ancestors 'none'" },
	{ "Cross-Origin-Opener-Policy", "same-origin" },
	{ "Cross-Origin-Resource-Policy", "same-origin" },
	{ "Referrer-Policy", "no-referrer" },
	{ "X-Content-Type-Options", "nosniff" },
};

static enum MHD_Result queue(struct MHD_Connection *connection, unsigned status, const char *type,
			     struct MHD_Response *response)
{
	MHD_add_response_header(alloc_check(response), MHD_HTTP_HEADER_CONTENT_TYPE, type);
	for (size_t i = 0; i < LENGTH(headers); i++)
		MHD_add_response_header(response, headers[i][0], headers[i][1]);

	enum MHD_Result result = MHD_queue_response(connection, status, response);

	MHD_destroy_response(response);
	return result;
}

enum MHD_Result reply_page(struct MHD_Connection *connection)
{
	char *text;
	size_t size;
	FILE *out = alloc_check(open_memstream(&text, &size));

	page_write(out, NULL, "served/served.js");
	fclose(out);
	return queue(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
		     MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE));
}

enum MHD_Result reply_json(struct MHD_Connection *connection, unsigned status, json_t *object)
{
	char *text;
	size_t size;
	FILE *out = alloc_check(open_memstream(&text, &size));

	json_write(out, object);
	fclose(out);
	return queue(connection, status, TYPE_JSON,
		     MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_FREE));
}

enum MHD_Result reply_file(struct MHD_Connection *connection, const char *type, int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return MHD_NO;
	return queue(connection, MHD_HTTP_OK, type,
		     MHD_create_response_from_fd(lseek(fd, 0, SEEK_END), copy));
}

static unsigned status_of(int code)
{
	switch (code) {
	case EINVAL:
	case ERANGE:
	case ENOTSUP:
		return MHD_HTTP_BAD_REQUEST;
	case EACCES:
		return MHD_HTTP_FORBIDDEN;
	case ENOENT:
		return MHD_HTTP_NOT_FOUND;
	case ENOSYS:
		return MHD_HTTP_METHOD_NOT_ALLOWED;
	case EEXIST:
	case EBUSY:
		return MHD_HTTP_CONFLICT;
	case EMSGSIZE:
		return STATUS_TOO_LARGE;
	default:
		return MHD_HTTP_INTERNAL_SERVER_ERROR;
	}
}

enum MHD_Result reply_error(struct MHD_Connection *connection, int rc, const struct error *err)
{
	json_t *object = alloc_check(json_object());

	put_error(object, err);
	return reply_json(connection, status_of(-rc), object);
}
