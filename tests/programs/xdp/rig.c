#include "rig.h"

#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

extern const char traffic_bpf_image[];
extern const size_t traffic_bpf_bytes;

static struct bpf_object *object;
static int sender;

long must(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(1);
	}
	return result;
}

struct queue_counts {
	struct rtattr rx_header;
	uint32_t rx;
	struct rtattr tx_header;
	uint32_t tx;
};

/* The kernel names the two ends veth0, the peer, and veth1. */
static void add_pair(uint32_t queues)
{
	const struct queue_counts counts = { { RTA_LENGTH(4), IFLA_NUM_RX_QUEUES },
					     queues,
					     { RTA_LENGTH(4), IFLA_NUM_TX_QUEUES },
					     queues };
	const size_t peer_bytes = sizeof(struct ifinfomsg) + sizeof(counts);
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
		struct queue_counts counts;
		struct rtattr info, kind_header;
		char kind[4];
		struct rtattr data, peer;
		struct ifinfomsg peer_link;
		struct queue_counts peer_counts;
	} request = {
		.header = { sizeof(request), RTM_NEWLINK, NLM_F_REQUEST | NLM_F_CREATE, 0, 0 },
		.counts = counts,
		.info = { RTA_LENGTH(RTA_LENGTH(4) + RTA_LENGTH(RTA_LENGTH(peer_bytes))),
			  IFLA_LINKINFO },
		.kind_header = { RTA_LENGTH(4), IFLA_INFO_KIND },
		.kind = { 'v', 'e', 't', 'h' },
		.data = { RTA_LENGTH(RTA_LENGTH(peer_bytes)), IFLA_INFO_DATA },
		.peer = { RTA_LENGTH(peer_bytes), VETH_INFO_PEER },
		.peer_counts = counts,
	};
	int route = (int)must(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), "netlink");

	must(send(route, &request, sizeof(request), 0), "adding veth");
	close(route);
}

static void bring_up(const char *name)
{
	struct ifreq request = { .ifr_flags = IFF_UP };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	must(ioctl(sender, SIOCSIFFLAGS, &request), name);
}

void rig_make(int queues)
{
	int on = 1;

	must(unshare(CLONE_NEWNET), "unshare");
	add_pair(queues);
	sender = (int)must(socket(AF_PACKET, SOCK_RAW, 0), "packet socket");
	bring_up(SENDER);
	bring_up(RECEIVER);

	struct sockaddr_ll address = { .sll_family = AF_PACKET,
				       .sll_ifindex = (int)if_nametoindex(SENDER) };

	must(bind(sender, (struct sockaddr *)&address, sizeof(address)), "bind");
	/* This also makes the sending CPU choose the queue. */
	must(setsockopt(sender, SOL_PACKET, PACKET_QDISC_BYPASS, &on, sizeof(on)), "bypass");
	object = bpf_object__open_mem(traffic_bpf_image, traffic_bpf_bytes, NULL);
	must(object ? bpf_object__load(object) : -1, "loading the XDP program");
}

void rig_attach(const char *interface, bool generic)
{
	must(bpf_xdp_attach((int)if_nametoindex(interface),
			    bpf_program__fd(bpf_object__next_program(object, NULL)),
			    generic ? XDP_FLAGS_SKB_MODE : XDP_FLAGS_DRV_MODE, NULL),
	     "attaching the XDP program");
}

/* Only a sysfs that was mounted in this namespace shows its interfaces. */
void rig_thread_napi(void)
{
	must(unshare(CLONE_NEWNS), "unshare");
	must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "making mounts private");
	must(mount("sysfs", "/sys", "sysfs", 0, NULL), "mounting sysfs");

	int fd = (int)must(open("/sys/class/net/" RECEIVER "/threaded", O_WRONLY), "threaded");

	must(write(fd, "1", 1), "threaded");
	close(fd);
}

void rig_set_target(const char *map, uint32_t value)
{
	uint32_t first = 0;

	must(bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, map), &first, &value, 0),
	     map);
}

void rig_send(enum fate fate, unsigned count)
{
	struct {
		struct ethhdr header;
		uint8_t payload[ETH_ZLEN - ETH_HLEN];
	} frame = { .header.h_proto = htons(TRAFFIC_ETHER_TYPE), .payload = { fate } };

	while (count--)
		if (send(sender, &frame, sizeof(frame), 0) < 0 && errno != ENOBUFS)
			must(-1, "send");
}
