/*
 * The network interfaces that --nic names. IFACE is looked up in the target's network namespace,
 * NAME/IFACE in the one that `ip netns` calls NAME, and PID/IFACE in that process's.
 */
#pragma once

#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"

struct interface {
	char *label;	     /* as the user gave it; records call the NIC by this */
	char name[IFNAMSIZ]; /* in its namespace */
	int namespace_fd;
	uint64_t namespace_inode;
	int socket; /* for routing netlink and ioctls, in that namespace */

	/* The rest is 0 or empty while there is no such interface. */
	int ifindex;
	char driver[32];
	char pci_address[16]; /* empty if it is not a PCI device */
	ARRAY(int) irqs;      /* of its queues */
	cpu_set_t cpus;	      /* that take those; empty for veth and the like */

	/* Grows whenever the interface appears, vanishes or is replaced by another. */
	uint64_t generation;

	pid_t follows_pid; /* private */
};

typedef ARRAY(struct interface) interface_list;

/*
 * The namespace must exist; the interface need not yet. pid is the target's, or 0 for our own
 * namespace. Close it even after an error.
 */
int interface_open(struct interface *interface, const char *label, pid_t pid, struct error *err);
void interface_close(struct interface *interface);

/* Looks it up again, following a target that has changed namespace. Returns whether it changed. */
bool interface_refresh(struct interface *interface);

/* Reads its IRQs and their CPUs again; they come with its link, and can be moved. */
void interface_find_irqs(struct interface *interface);

/* An ethtool request, which starts with its command. Returns 0 or a negative errno. */
int interface_ethtool(const struct interface *interface, void *request);

/* Fails with ENODEV, naming the interfaces that there are, if it does not exist now. */
int interface_require(const struct interface *interface, struct error *err);

/* A socket in its namespace, or a negative errno. */
int interface_socket(const struct interface *interface, int domain, int type, int protocol);

/* Of the PCI address that the text starts with, or 0. */
int pci_address_length(const char *text);

/* Opens each label once. Free the list even after an error. */
int interfaces_open(interface_list *list, const char *const *labels, size_t count, pid_t pid,
		    struct error *err);

/* The CPUs that serve their queues; all that are online, for one without interrupts. */
int interfaces_cpus(const interface_list *list, cpu_set_t *cpus, struct error *err);

/* Every interface of our own namespace that is a PCI device. */
void interfaces_of_machine(interface_list *list);
void interfaces_free(interface_list *list);
