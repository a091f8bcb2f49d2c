#include "serve/listener.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

static int bind_to(struct listener *listener, const char *host, const char *port, struct error *err)
{
	struct addrinfo *found, hints = { .ai_socktype = SOCK_STREAM };
	int code = getaddrinfo(host, port, &hints, &found), yes = 1, rc = 0;

	if (code)
		return error_set(err, ENOENT, "cannot listen on %s: %s", host, gai_strerror(code));
	listener->fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener->fd < 0 ||
	    setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes)) < 0 ||
	    bind(listener->fd, found->ai_addr, found->ai_addrlen) < 0 ||
	    listen(listener->fd, SOMAXCONN) < 0) {
		rc = error_errno(err, "cannot listen on %s port %s", host, port);
		error_remedy(err, "give %s another address, or port 0 for any free one",
			     listener->option);
	}
	freeaddrinfo(found);
	return rc;
}

static int describe(struct listener *listener, struct error *err)
{
	struct sockaddr_storage bound;
	socklen_t size = sizeof(bound);
	char host[NI_MAXHOST], port[NI_MAXSERV];
	uint64_t secret[2];

	if (getsockname(listener->fd, (struct sockaddr *)&bound, &size) < 0 ||
	    getnameinfo((struct sockaddr *)&bound, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
	    gethostname(listener->hostname, sizeof(listener->hostname)) < 0 ||
	    getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return error_errno(err, "cannot make the server's address");
	snprintf(listener->token, sizeof(listener->token), "%016" PRIx64 "%016" PRIx64, secret[0],
		 secret[1]);
	listener->access.token = listener->token;
	listener->access.is_loopback = request_is_loopback(host);
	if (!listener->access.is_loopback)
		listener->access.names[1] = listener->hostname;

	bool is_any = !host[strspn(host, "0.:")];
	const char *shown = is_any ? listener->hostname : host;

	listener->origin =
		alloc_printf(strchr(shown, ':') ? "http://[%s]:%s" : "http://%s:%s", shown, port);
	listener->url = alloc_printf("%s/%s/", listener->origin, listener->token);
	return 0;
}

int listener_open(struct listener *listener, const char *option, const char *address,
		  struct error *err)
{
	bool is_port = !address[strspn(address, "0123456789")];
	char *host, *port;

	*listener =
		(struct listener){ .fd = -1,
				   .option = option,
				   .address = alloc_printf("%s%s", is_port ? ":" : "", address) };
	if (!request_split_address(listener->address, &host, &port) ||
	    strtoul(port, NULL, 10) > UINT16_MAX)
		return error_set(err, EINVAL,
				 "%s takes an address such as 8080, 192.0.2.7:8080 or "
				 "[::1]:8080, not '%s'",
				 option, address);
	listener->access.names[0] = *host ? host : NULL;
	return bind_to(listener, *host ? host : "127.0.0.1", *port ? port : "0", err)
		       ?: describe(listener, err);
}

void listener_close(struct listener *listener)
{
	if (listener->fd >= 0)
		close(listener->fd);
	free(listener->origin);
	free(listener->url);
	free(listener->address);
}
