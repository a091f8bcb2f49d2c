/* What the kernel itself keeps about an interface, whatever its driver. */
#pragma once

#include <linux/if_link.h>

#include "collect/nic/interface.h"

struct link {
	struct rtnl_link_stats64 stats;
	bool running;
	uint32_t mtu;
	int peer_ifindex;   /* of a veth's other end, or 0 */
	int peer_namespace; /* its id, or -1 for the same one */
};

/* Each returns 0 or a negative errno. */
int link_read(const struct interface *interface, struct link *link);
int link_read_peer(const struct interface *interface, const struct link *link, struct link *peer);
