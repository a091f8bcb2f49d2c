/* Which processes hold AF_XDP sockets. */
#pragma once

#include "collect/proc.h"

struct socket_owner {
	uint64_t inode;
	pid_t pid;
	int fd; /* in that process */
};

typedef ARRAY(struct socket_owner) socket_owner_list;

/* Replaces the list's contents. */
void socket_owners_find(socket_owner_list *owners, const pid_list *pids);

/*
 * Our own descriptor for the socket, or a negative errno. Close it at once: while it is open, the
 * owner cannot free the socket's queue.
 */
int socket_borrow(const struct socket_owner *owner);
