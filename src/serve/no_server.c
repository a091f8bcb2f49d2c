/* A build without libmicrohttpd. */
#include <errno.h>

#include "serve/exporter.h"
#include "serve/server.h"

int server_open(struct server **out, const struct listener *listener, const struct folder *folder,
		struct error *err)
{
	(void)listener;
	(void)folder;
	*out = NULL;
	error_set(err, ENOTSUP, "this whystall was built without libmicrohttpd");
	error_remedy(err, "build it with -Dmicrohttpd=enabled, or use 'whystall report --html'");
	return -ENOTSUP;
}

size_t server_run(struct server *server)
{
	(void)server;
	return 0;
}

void server_close(struct server *server)
{
	(void)server;
}

int exporter_open(struct exporter **out, const struct listener *listener, struct error *err)
{
	(void)listener;
	*out = NULL;
	return error_set(err, ENOTSUP, "--prometheus needs a build with -Dmicrohttpd=enabled");
}

int exporter_publish(struct exporter *exporter, const struct look *look, struct error *err)
{
	(void)exporter;
	(void)look;
	(void)err;
	return 0;
}

void exporter_close(struct exporter *exporter)
{
	(void)exporter;
}
