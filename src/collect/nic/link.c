#include "collect/nic/link.h"

#include <errno.h>
#include <linux/rtnetlink.h>

#include "collect/nic/netlink.h"

static void take_answer(void *context, const void *fixed, struct attributes attributes)
{
	const struct ifinfomsg *info = fixed;
	struct link *link = context;

	*link = (struct link){ .running = info->ifi_flags & IFF_RUNNING, .peer_namespace = -1 };
	netlink_copy(attributes, IFLA_STATS64, &link->stats, sizeof(link->stats));
	netlink_copy(attributes, IFLA_MTU, &link->mtu, sizeof(link->mtu));
	netlink_copy(attributes, IFLA_LINK, &link->peer_ifindex, sizeof(int));
	netlink_copy(attributes, IFLA_LINK_NETNSID, &link->peer_namespace, sizeof(int));
}

static int ask(int socket, int ifindex, int namespace, struct link *link)
{
	struct request {
		struct nlmsghdr header;
		struct ifinfomsg info;
		struct rtattr attribute;
		int namespace;
	} request = {
		.header = { namespace < 0 ? offsetof(struct request, attribute) : sizeof(request),
			    RTM_GETLINK, NLM_F_REQUEST, 0, 0 },
		.info.ifi_index = ifindex,
		.attribute = { RTA_LENGTH(sizeof(int)), IFLA_TARGET_NETNSID },
		.namespace = namespace,
	};

	return netlink_ask(socket, &request.header, sizeof(request.info), take_answer, link);
}

int link_read(const struct interface *interface, struct link *link)
{
	return ask(interface->socket, interface->ifindex, -1, link);
}

int link_read_peer(const struct interface *interface, const struct link *link, struct link *peer)
{
	if (strcmp(interface->driver, "veth") != 0 || !link->peer_ifindex)
		return -ENODEV;
	return ask(interface->socket, link->peer_ifindex, link->peer_namespace, peer);
}
