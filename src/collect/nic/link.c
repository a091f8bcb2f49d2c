#include "collect/nic/link.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <sys/param.h>
#include <sys/socket.h>

#define ANSWER_BYTES 16384

static void copy_attribute(void *to, size_t size, const struct rtattr *attribute)
{
	memcpy(to, RTA_DATA(attribute), MIN(size, RTA_PAYLOAD(attribute)));
}

static void take_answer(const struct nlmsghdr *header, struct link *link)
{
	const struct ifinfomsg *info = NLMSG_DATA(header);
	int left = (int)IFLA_PAYLOAD(header);

	*link = (struct link){ .running = info->ifi_flags & IFF_RUNNING, .peer_namespace = -1 };
	for (const struct rtattr *attribute = IFLA_RTA(info); RTA_OK(attribute, left);
	     attribute = RTA_NEXT(attribute, left)) {
		if (attribute->rta_type == IFLA_STATS64)
			copy_attribute(&link->stats, sizeof(link->stats), attribute);
		else if (attribute->rta_type == IFLA_MTU)
			copy_attribute(&link->mtu, sizeof(link->mtu), attribute);
		else if (attribute->rta_type == IFLA_LINK)
			copy_attribute(&link->peer_ifindex, sizeof(int), attribute);
		else if (attribute->rta_type == IFLA_LINK_NETNSID)
			copy_attribute(&link->peer_namespace, sizeof(int), attribute);
	}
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
	union {
		struct nlmsghdr header;
		char bytes[ANSWER_BYTES];
	} answer;

	if (send(socket, &request, request.header.nlmsg_len, 0) < 0)
		return -errno;

	/* The kernel has answered by the time that send() returns. */
	ssize_t size = recv(socket, &answer, sizeof(answer), MSG_DONTWAIT);
	if (size < 0)
		return -errno;
	if (!NLMSG_OK(&answer.header, size) || answer.header.nlmsg_type != RTM_NEWLINK)
		return -ENODEV;
	take_answer(&answer.header, link);
	return 0;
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
