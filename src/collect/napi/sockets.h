/* AF_XDP sockets on the NICs: how each is set up, and what it lost. */
#pragma once

#include "collect/napi/socket_owners.h"
#include "collect/napi/tick.h"

/* A zeroed one is ready. */
struct xdp_sockets {
	struct table known;
	socket_owner_list owners;
	uint64_t search_due_ns;
	bool lacks_diag;
};

void xdp_sockets_tick(struct xdp_sockets *sockets, const struct napi_tick *tick);
void xdp_sockets_close(struct xdp_sockets *sockets);
