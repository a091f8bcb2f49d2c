/* One question to the kernel over netlink, and the attributes of its answers. */
#pragma once

#include <linux/netlink.h>
#include <stddef.h>

struct attributes {
	const char *at;
	size_t bytes;
};

/* Is given each answer's fixed part, and the attributes that follow it. */
typedef void netlink_reader(void *context, const void *fixed, struct attributes attributes);

/* Returns 0 or a negative errno. */
int netlink_ask(int socket, const struct nlmsghdr *request, size_t fixed_bytes,
		netlink_reader *reader, void *context);

/* What the attribute holds; empty if there is none. */
struct attributes netlink_find(struct attributes attributes, int type);

/* Copies as much of an attribute as there is and as fits. Returns how much that was. */
size_t netlink_copy(struct attributes attributes, int type, void *value, size_t bytes);
