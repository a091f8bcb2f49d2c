#include "live/parcels.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "hardware/metrics/files.h"

#define MOST_SYMBOL_BYTES ((off_t)128 << 20)

struct shipment {
	struct host *host;
	off_t bytes;
};

static int send_path(struct host *host, const char *path, struct error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, "cannot read %s", path);

	int rc = host_send_file(host, path, fd, err);
	close(fd);
	return rc;
}

/* Only those for the host's CPU, laid out as here, so that it makes the same choice again. */
static int send_metrics(struct session *session, struct session_host *host, struct host_word *word,
			struct error *err)
{
	struct host *connection = &host->connection;
	struct catalog *catalog = catalog_new(*connection->cpu_id ? connection->cpu_id : NULL);
	struct metric_files files = { 0 };
	int rc = metric_files_find(&files, catalog, word->text, err);

	if (files.mapfile)
		*array_push(&files.standards) = files.mapfile;
	array_each(path, &files.paths)
		rc = rc ?: send_path(connection, *path, err);
	array_each(path, &files.standards)
		rc = rc ?: send_path(connection, *path, err);
	if (rc == 0 && !files.paths.count)
		rc = error_set(err, ENOENT, "%s holds no events and no metrics", word->text);
	if (rc == 0)
		word->text = arena_string(&session->strings, files.place);
	array_free(&files.paths);
	array_free(&files.standards);
	catalog_free(catalog);
	return rc;
}

static int send_symbols(void *context, const char *build_id, int fd, struct error *err)
{
	struct shipment *shipment = context;

	shipment->bytes += lseek(fd, 0, SEEK_END);
	if (shipment->bytes > MOST_SYMBOL_BYTES) {
		error_set(err, EFBIG, "--symbols holds too many symbols to send for --call");
		error_remedy(err, "give it only the files that hold the functions");
		return -EFBIG;
	}

	char *path = alloc_printf(PARCELS_SYMBOLS "/%s", build_id);
	int rc = host_send_file(shipment->host, path, fd, err);

	free(path);
	return rc;
}

int parcels_send(struct session *session, struct session_host *host, struct error *err)
{
	struct shipment shipment = { &host->connection, 0 };
	int rc = host->times_calls
			 ? debug_shelf_symbols(session->shelf, send_symbols, &shipment, err)
			 : 0;

	array_each(word, &host->words)
		if (word->is_sent_file)
			rc = rc ?: send_metrics(session, host, word, err);
	return rc;
}
