#include "serve/exporter.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <pthread.h>

#include "base/text.h"
#include "present/prometheus/exposition.h"

#define MOST_CONNECTIONS 64
#define MOST_CONNECTIONS_OF_A_HOST 16
#define IDLE_S 5
#define TYPE_TEXT "text/plain; charset=utf-8"

struct exporter {
	struct MHD_Daemon *daemon;
	struct exposition exposition;

	pthread_mutex_t lock;
	char *metrics, *findings; /* NULL until the first look */
};

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *type,
			     const char *text)
{
	struct MHD_Response *response = alloc_check(
		MHD_create_response_from_buffer(strlen(text), (char *)text, MHD_RESPMEM_MUST_COPY));

	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");

	enum MHD_Result result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result answer(const struct exporter *exporter, struct MHD_Connection *connection,
			      const char *path, const char *method)
{
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, TYPE_TEXT, "Use GET.\n");
	if (strcmp(path, "/metrics") == 0)
		return reply(connection, MHD_HTTP_OK, EXPOSITION_CONTENT_TYPE,
			     exporter->metrics ?: "");
	if (strcmp(path, "/") == 0)
		return reply(connection, MHD_HTTP_OK, TYPE_TEXT,
			     exporter->findings ?: "The first refresh is still to come.\n");
	return reply(connection, MHD_HTTP_NOT_FOUND, TYPE_TEXT, "The metrics are at /metrics.\n");
}

static enum MHD_Result
on_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
	   const char *version __attribute__((unused)), const char *body __attribute__((unused)),
	   size_t *size __attribute__((unused)), void **own __attribute__((unused)))
{
	struct exporter *exporter = context;

	pthread_mutex_lock(&exporter->lock);

	enum MHD_Result result = answer(exporter, connection, path, method);
	pthread_mutex_unlock(&exporter->lock);
	return result;
}

int exporter_open(struct exporter **out, const struct listener *listener, struct error *err)
{
	struct exporter *exporter = *out = alloc_zeroed(1, sizeof(*exporter));

	pthread_mutex_init(&exporter->lock, NULL);
	/* clang-format off */
	exporter->daemon = MHD_start_daemon(
		MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, exporter,
		MHD_OPTION_LISTEN_SOCKET, fcntl(listener->fd, F_DUPFD_CLOEXEC, 0),
		MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
		MHD_OPTION_PER_IP_CONNECTION_LIMIT, MOST_CONNECTIONS_OF_A_HOST,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S,
		MHD_OPTION_END);
	/* clang-format on */
	return exporter->daemon ? 0 : error_errno(err, "cannot start serving the metrics");
}

static int count_news(struct exporter *exporter, struct reader *news, struct error *err)
{
	struct report report;
	int rc = report_build(&report, news, &(struct selection){ 0 }, err);

	if (rc == 0)
		exposition_count(&exporter->exposition, &report);
	report_free(&report);
	return rc;
}

static void write_sentences(FILE *out, const char *label, const char *text)
{
	char *printable = text_printable(text);

	fprintf(out, "%s: %s\n", label, printable);
	free(printable);
}

static void write_findings(FILE *out, const struct verdict *verdict)
{
	write_sentences(out, "Verdict", limit_name(verdict->decisive->limit));
	array_each(finding, &verdict->findings) {
		fputc('\n', out);
		write_sentences(out, (*finding)->id, (*finding)->summary);
		if ((*finding)->advice && *(*finding)->advice)
			write_sentences(out, "Next", (*finding)->advice);
	}
}

static void replace(struct exporter *exporter, char **served, char *text)
{
	pthread_mutex_lock(&exporter->lock);
	free(*served);
	*served = text;
	pthread_mutex_unlock(&exporter->lock);
}

int exporter_publish(struct exporter *exporter, const struct look *look, struct error *err)
{
	char *text;
	size_t size;

	array_each(news, &look->news) {
		int rc = count_news(exporter, *news, err);

		if (rc < 0)
			return rc;
	}

	FILE *out = alloc_check(open_memstream(&text, &size));
	write_findings(out, &look->verdict);
	fclose(out);
	replace(exporter, &exporter->findings, text);

	out = alloc_check(open_memstream(&text, &size));
	exposition_write(out, &exporter->exposition, &look->report, &look->verdict);
	fclose(out);
	replace(exporter, &exporter->metrics, text);
	return 0;
}

void exporter_close(struct exporter *exporter)
{
	if (!exporter)
		return;
	if (exporter->daemon)
		MHD_stop_daemon(exporter->daemon);
	exposition_free(&exporter->exposition);
	pthread_mutex_destroy(&exporter->lock);
	free(exporter->metrics);
	free(exporter->findings);
	free(exporter);
}
