/*
 * A socket belongs for good to the namespace in which it was made, and both netlink and ethtool's
 * ioctls follow it. So a short-lived thread enters the namespace to make one, and no other ever
 * does.
 */
#include "collect/nic/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/ethtool.h>
#include <linux/netlink.h>
#include <linux/sockios.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cpus.h"
#include "base/privilege.h"

#define OWN_NAMESPACE "/proc/self/ns/net"
#define MOST_INDEXES_LISTED 256
#define MOST_NAMES_OFFERED 8

struct socket_request {
	int namespace_fd, domain, type, protocol;
	int result;
};

static uint64_t inode_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static void *make_socket(void *context)
{
	struct socket_request *request = context;

	if (request->namespace_fd < 0 || setns(request->namespace_fd, CLONE_NEWNET) == 0)
		request->result =
			socket(request->domain, request->type | SOCK_CLOEXEC, request->protocol);
	if (request->result < 0)
		request->result = -errno;
	return NULL;
}

int interface_socket(const struct interface *interface, int domain, int type, int protocol)
{
	struct socket_request request = { -1, domain, type, protocol, -1 };
	pthread_t thread;

	if (interface->namespace_inode == inode_of(OWN_NAMESPACE)) {
		make_socket(&request);
		return request.result;
	}
	request.namespace_fd = interface->namespace_fd;

	int failure = pthread_create(&thread, NULL, make_socket, &request);
	if (failure)
		return -failure;
	pthread_join(thread, NULL);
	return request.result;
}

static void leave_namespace(const struct interface *interface)
{
	if (interface->socket >= 0)
		close(interface->socket);
	if (interface->namespace_fd >= 0)
		close(interface->namespace_fd);
}

/* Changes nothing if it fails. */
static int enter_namespace(struct interface *interface, const char *path)
{
	struct interface there = { .namespace_fd = open(path, O_RDONLY | O_CLOEXEC) };

	if (there.namespace_fd < 0)
		return -errno;
	there.namespace_inode = inode_of(path);
	there.socket = interface_socket(&there, AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
	if (there.socket < 0) {
		leave_namespace(&there);
		return there.socket;
	}
	leave_namespace(interface);
	interface->namespace_fd = there.namespace_fd;
	interface->namespace_inode = there.namespace_inode;
	interface->socket = there.socket;
	return 0;
}

/* Another user's process hides its namespace, but not that namespace's own files. */
static bool shares_our_namespace(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/net/dev", pid);
	return inode_of(path) == inode_of("/proc/self/net/dev");
}

static char *process_namespace_path(pid_t pid)
{
	return !pid || shares_our_namespace(pid) ? alloc_string(OWN_NAMESPACE)
						 : alloc_printf("/proc/%d/ns/net", pid);
}

static char *namespace_path(const char *label, const char *slash, pid_t pid)
{
	int length = slash ? (int)(slash - label) : 0;

	if (!slash)
		return process_namespace_path(pid);
	if (length && (int)strspn(label, "0123456789") == length)
		return alloc_printf("/proc/%.*s/ns/net", length, label);
	return alloc_printf("/var/run/netns/%.*s", length, label);
}

int interface_open(struct interface *interface, const char *label, pid_t pid, struct error *err)
{
	const char *slash = strchr(label, '/'), *name = slash ? slash + 1 : label;

	*interface = (struct interface){ .label = alloc_string(label),
					 .namespace_fd = -1,
					 .socket = -1,
					 .follows_pid = slash ? 0 : pid };
	if (!*name || slash == label || strlen(name) >= IFNAMSIZ || strpbrk(name, "/: ")) {
		error_set(err, EINVAL, "--nic takes IFACE, NAMESPACE/IFACE or PID/IFACE, not '%s'",
			  label);
		error_remedy(err, "a DPDK program's ports need no --nic: record the program");
		return -EINVAL;
	}
	snprintf(interface->name, sizeof(interface->name), "%s", name);

	char *path = namespace_path(label, slash, pid);
	int rc = enter_namespace(interface, path);

	if (rc < 0) {
		error_set(err, -rc, "cannot enter the network namespace of %s, %s: %s", label, path,
			  strerror(-rc));
		error_remedy(err,
			     rc == -ENOENT ? "`ip netns` lists the named ones" : "run as root");
		if (rc == -EPERM)
			privilege_advise(err, CAP_SYS_ADMIN);
	} else {
		interface_refresh(interface);
	}
	free(path);
	return rc;
}

void interface_close(struct interface *interface)
{
	leave_namespace(interface);
	array_free(&interface->irqs);
	free(interface->label);
}

static struct ifreq request_for(const struct interface *interface)
{
	struct ifreq request = { 0 };

	memcpy(request.ifr_name, interface->name, IFNAMSIZ);
	return request;
}

int interface_ethtool(const struct interface *interface, void *request)
{
	struct ifreq outer = request_for(interface);

	outer.ifr_data = request;
	return ioctl(interface->socket, SIOCETHTOOL, &outer) < 0 ? -errno : 0;
}

static int index_of(const struct interface *interface)
{
	struct ifreq request = request_for(interface);

	return ioctl(interface->socket, SIOCGIFINDEX, &request) < 0 ? 0 : request.ifr_ifindex;
}

int pci_address_length(const char *text)
{
	int length = 0;

	sscanf(text, "%*8[0-9a-f]:%*2[0-9a-f]:%*2[0-9a-f].%*1[0-7]%n", &length);
	return length;
}

static void identify(struct interface *interface)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	if (interface->ifindex)
		interface_ethtool(interface, &info);
	snprintf(interface->driver, sizeof(interface->driver), "%.31s", info.driver);
	snprintf(interface->pci_address, sizeof(interface->pci_address), "%.*s",
		 pci_address_length(info.bus_info), info.bus_info);
	interface_find_irqs(interface);
}

/* A command may move to the namespace that has its NIC after it has started. */
static void follow_target(struct interface *interface)
{
	char *path = process_namespace_path(interface->follows_pid);
	uint64_t inode = inode_of(path);

	if (inode && inode != interface->namespace_inode)
		enter_namespace(interface, path);
	free(path);
}

bool interface_refresh(struct interface *interface)
{
	if (!interface->ifindex && interface->follows_pid)
		follow_target(interface);

	int ifindex = index_of(interface);
	if (ifindex == interface->ifindex)
		return false;
	interface->ifindex = ifindex;
	interface->generation++;
	identify(interface);
	return true;
}

int interface_require(const struct interface *interface, struct error *err)
{
	struct arena arena = { 0 };
	const char *names = "";
	size_t offered = 0;

	if (interface->ifindex)
		return 0;
	error_set(err, ENODEV, "there is no interface %s in that network namespace",
		  interface->name);
	for (int index = 1; index < MOST_INDEXES_LISTED && offered < MOST_NAMES_OFFERED; index++) {
		struct ifreq request = { .ifr_ifindex = index };

		if (ioctl(interface->socket, SIOCGIFNAME, &request) == 0)
			names = arena_printf(&arena, "%s%s %s", names, offered++ ? "," : "",
					     request.ifr_name);
	}
	error_remedy(err, "it has%s", names);
	arena_free(&arena);
	return -ENODEV;
}

int interfaces_open(interface_list *list, const char *const *labels, size_t count, pid_t pid,
		    struct error *err)
{
	int rc = 0;

	for (size_t i = 0; i < count && rc == 0; i++) {
		bool is_repeat = false;

		array_each(earlier, list)
			is_repeat |= strcmp(earlier->label, labels[i]) == 0;
		if (!is_repeat)
			rc = interface_open(array_push(list), labels[i], pid, err);
	}
	return rc;
}

int interfaces_cpus(const interface_list *list, cpu_set_t *cpus, struct error *err)
{
	cpu_set_t online;
	int rc = cpus_online(&online, err);

	CPU_ZERO(cpus);
	array_each(interface, list) {
		rc = rc ?: interface_require(interface, err);
		CPU_OR(cpus, cpus, CPU_COUNT(&interface->cpus) ? &interface->cpus : &online);
	}
	CPU_AND(cpus, cpus, &online);
	return rc;
}

void interfaces_of_machine(interface_list *list)
{
	struct if_nameindex *names = if_nameindex();
	struct error ignored;

	for (const struct if_nameindex *name = names; name && name->if_name; name++) {
		struct interface interface;

		if (interface_open(&interface, name->if_name, 0, &ignored) == 0 &&
		    *interface.pci_address)
			*array_push(list) = interface;
		else
			interface_close(&interface);
	}
	if (names)
		if_freenameindex(names);
}

void interfaces_free(interface_list *list)
{
	array_each(interface, list)
		interface_close(interface);
	array_free(list);
}
