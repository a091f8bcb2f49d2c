/*
 * The kernel's xsk_diag lists a namespace's AF_XDP sockets with all that we want but their owners.
 * Many kernels are built without it. There, the target's own sockets are borrowed for a moment and
 * asked for their counts and their mode; a socket will not say which queue it is bound to.
 */
#include "collect/napi/sockets.h"

#include <errno.h>
#include <linux/if_xdp.h>
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <linux/xdp_diag.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "collect/nic/netlink.h"

/* Searching /proc takes at most one part in this many of our time. */
#define SEARCH_REST_FACTOR 50

struct known_socket {
	struct xsk_counts_record last;
	uint64_t seen_ns;
	bool owner_sought;
};

struct visit {
	struct xdp_sockets *sockets;
	const struct napi_tick *tick;
	const struct interface *nic;
};

static bool search(struct xdp_sockets *sockets, const pid_list *pids)
{
	uint64_t began_ns = clock_now_ns();
	uint64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

	if (began_ns < sockets->search_due_ns)
		return false;
	socket_owners_find(&sockets->owners, pids);
	used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns;
	sockets->search_due_ns = began_ns + used_ns * SEARCH_REST_FACTOR;
	return true;
}

static pid_t owner_of(const struct xdp_sockets *sockets, uint64_t inode)
{
	array_each(owner, &sockets->owners)
		if (owner->inode == inode)
			return owner->pid;
	return 0;
}

static void describe(const struct visit *visit, struct known_socket *known, struct xsk_record about)
{
	struct proc_stat stat;
	pid_list everyone = { 0 };

	if (!owner_of(visit->sockets, about.inode) && !known->owner_sought) {
		proc_processes(&everyone);
		known->owner_sought = search(visit->sockets, &everyone);
		array_free(&everyone);
	}
	about.pid = owner_of(visit->sockets, about.inode);
	if (about.pid && proc_stat((pid_t)about.pid, 0, &stat) == 0)
		about.owner = stat.name;
	writer_put(visit->tick->collection->writer,
		   &(struct record){
			   .type = RECORD_XSK, .time_ns = visit->tick->now_ns, .xsk = about });
}

/* counts is NULL if the kernel keeps none. */
static void take_socket(const struct visit *visit, struct xsk_record about,
			const struct xsk_counts_record *counts)
{
	struct known_socket *known = table_get(&visit->sockets->known, &about.inode,
					       sizeof(about.inode), sizeof(*known));
	struct xsk_counts_record *last = &known->last;
	bool has_baseline = known->seen_ns;
	struct error why;

	known->seen_ns = visit->tick->now_ns;
	describe(visit, known, about);
	if (!counts) {
		error_set(&why, ENOTSUP, "this kernel does not count them");
		error_remedy(&why, "it does from Linux 5.9");
		source_unavailable(visit->tick->collection, "AF_XDP's full and empty rings", 0,
				   &why);
		return;
	}

	struct xsk_counts_record growth = {
		about.inode,
		napi_growth(&last->dropped, counts->dropped),
		napi_growth(&last->rx_ring_full, counts->rx_ring_full),
		napi_growth(&last->fill_ring_empty, counts->fill_ring_empty),
		napi_growth(&last->invalid_descriptors, counts->invalid_descriptors),
	};

	if (has_baseline)
		napi_tick_put(visit->tick,
			      (struct record){ .type = RECORD_XSK_COUNTS, .xsk_counts = growth });
}

static uint64_t ring_entries(struct attributes attributes, int type)
{
	struct xdp_diag_ring ring = { 0 };

	netlink_copy(attributes, type, &ring, sizeof(ring));
	return ring.entries;
}

static void read_socket(void *context, const void *fixed, struct attributes attributes)
{
	const struct visit *visit = context;
	struct xdp_diag_info info = { 0 };
	struct xdp_diag_umem memory = { 0 };
	struct xdp_diag_stats stats = { 0 };

	netlink_copy(attributes, XDP_DIAG_INFO, &info, sizeof(info));
	if (info.ifindex != (uint32_t)visit->nic->ifindex)
		return;
	netlink_copy(attributes, XDP_DIAG_UMEM, &memory, sizeof(memory));

	bool counted = netlink_copy(attributes, XDP_DIAG_STATS, &stats, sizeof(stats));
	struct xsk_counts_record counts = { 0, stats.n_rx_dropped, stats.n_rx_full,
					    stats.n_fill_ring_empty,
					    stats.n_rx_invalid + stats.n_tx_invalid };

	take_socket(
		visit,
		(struct xsk_record){
			.inode = ((const struct xdp_diag_msg *)fixed)->xdiag_ino,
			.nic = visit->nic->label,
			.queue = info.queue_id,
			.zero_copy = memory.flags & XDP_DU_F_ZEROCOPY,
			.rx_ring = ring_entries(attributes, XDP_DIAG_RX_RING),
			.tx_ring = ring_entries(attributes, XDP_DIAG_TX_RING),
			.fill_ring = ring_entries(attributes, XDP_DIAG_UMEM_FILL_RING),
			.completion_ring = ring_entries(attributes, XDP_DIAG_UMEM_COMPLETION_RING),
		},
		counted ? &counts : NULL);
}

static int ask_diag(struct visit visit)
{
	struct {
		struct nlmsghdr header;
		struct xdp_diag_req what;
	} request = {
		.header = { sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 0,
			    0 },
		.what = { .sdiag_family = AF_XDP,
			  .xdiag_show = XDP_SHOW_INFO | XDP_SHOW_RING_CFG | XDP_SHOW_UMEM |
					XDP_SHOW_STATS },
	};
	int socket = interface_socket(visit.nic, AF_NETLINK, SOCK_RAW, NETLINK_SOCK_DIAG);

	if (socket < 0)
		return socket;

	int rc = netlink_ask(socket, &request.header, sizeof(struct xdp_diag_msg), read_socket,
			     &visit);
	close(socket);
	return rc;
}

/* Asking takes a privilege, without which the socket gets the benefit of the doubt. */
static bool shares_namespace(int fd, const interface_list *nics)
{
	int namespace = ioctl(fd, SIOCGSKNS);
	struct stat status;
	bool shares = namespace < 0 || fstat(namespace, &status) < 0;

	array_each(nic, nics)
		shares = shares || nic->namespace_inode == status.st_ino;
	if (namespace >= 0)
		close(namespace);
	return shares;
}

static void ask_socket(const struct visit *visit, const struct socket_owner *owner)
{
	struct collection *collection = visit->tick->collection;
	struct xdp_statistics stats = { 0 };
	struct xdp_options options;
	socklen_t stats_bytes = sizeof(stats), options_bytes = sizeof(options);
	struct error why;
	int fd = socket_borrow(owner);
	bool answered = fd >= 0 && shares_namespace(fd, &collection->nics) &&
			getsockopt(fd, SOL_XDP, XDP_STATISTICS, &stats, &stats_bytes) == 0 &&
			getsockopt(fd, SOL_XDP, XDP_OPTIONS, &options, &options_bytes) == 0;
	bool refused = fd == -EPERM || fd == -ENOSYS;

	if (fd >= 0)
		close(fd);
	if (!answered && !refused)
		return;
	error_set(&why, ENOENT, "this kernel has no xsk_diag");
	error_remedy(&why, "run 'modprobe xsk_diag', or use a kernel with CONFIG_XDP_SOCKETS_DIAG");
	source_unavailable(collection, refused ? "AF_XDP sockets" : "AF_XDP queues and ring sizes",
			   0, &why);
	if (refused)
		return;

	struct xsk_counts_record counts = { 0, stats.rx_dropped, stats.rx_ring_full,
					    stats.rx_fill_ring_empty_descs,
					    stats.rx_invalid_descs + stats.tx_invalid_descs };

	take_socket(visit,
		    (struct xsk_record){ .inode = owner->inode,
					 .queue = NAPI_ANY,
					 .zero_copy = options.flags & XDP_OPTIONS_ZEROCOPY },
		    stats_bytes == sizeof(stats) ? &counts : NULL);
}

void xdp_sockets_tick(struct xdp_sockets *sockets, const struct napi_tick *tick)
{
	array_each(nic, &tick->collection->nics)
		if (nic->ifindex && !sockets->lacks_diag)
			sockets->lacks_diag = ask_diag((struct visit){ sockets, tick, nic }) < 0;
	if (sockets->lacks_diag) {
		search(sockets, &tick->collection->target->processes);
		array_each(owner, &sockets->owners)
			ask_socket(&(struct visit){ sockets, tick, NULL }, owner);
	}
	table_each(struct known_socket, known, &sockets->known)
		if (known->seen_ns != tick->now_ns)
			table_remove(&sockets->known, known);
}

void xdp_sockets_close(struct xdp_sockets *sockets)
{
	table_free(&sockets->known);
	array_free(&sockets->owners);
}
