/* A build without libmicrohttpd. */
#include <errno.h>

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
