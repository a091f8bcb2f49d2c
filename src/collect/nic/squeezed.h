/*
 * How whystalls tell each other that an interface's polls are being delayed: by a lock on its
 * namespace's file, at the byte that its index names. That needs no folder, and ends with its
 * owner.
 */
#pragma once

#include <fcntl.h>

#include "collect/nic/interface.h"

/* Until the interface is closed. */
static inline void interface_mark_squeezed(const struct interface *interface)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = interface->ifindex, .l_len = 1 };

	fcntl(interface->namespace_fd, F_OFD_SETLK, &lock);
}

/* By way of any other struct interface. */
static inline bool interface_is_squeezed(const struct interface *interface)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = interface->ifindex, .l_len = 1 };

	return fcntl(interface->namespace_fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}
