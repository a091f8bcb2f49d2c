#include "collect/napi/socket_owners.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SOCKET_LINK "socket:["

/* Reads the link first, which never waits for a file system as following it might. */
static void look_at(socket_owner_list *owners, pid_t pid, int fd)
{
	char path[64], link[32] = "", protocol[8] = "";

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", pid, fd);
	if (readlink(path, link, sizeof(link) - 1) < 0 ||
	    strncmp(link, SOCKET_LINK, strlen(SOCKET_LINK)) != 0 ||
	    getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) < 0 ||
	    strcmp(protocol, "XDP") != 0)
		return;

	uint64_t inode = strtoull(link + strlen(SOCKET_LINK), NULL, 10);

	array_each(owner, owners)
		if (owner->inode == inode)
			return;
	*array_push(owners) = (struct socket_owner){ inode, pid, fd };
}

void socket_owners_find(socket_owner_list *owners, const pid_list *pids)
{
	char path[32];

	owners->count = 0;
	array_each(pid, pids) {
		snprintf(path, sizeof(path), "/proc/%d/fd", *pid);

		DIR *folder = opendir(path);
		if (!folder)
			continue;
		for (struct dirent *entry; (entry = readdir(folder));)
			if (*entry->d_name != '.')
				look_at(owners, *pid, (int)strtol(entry->d_name, NULL, 10));
		closedir(folder);
	}
}

int socket_borrow(const struct socket_owner *owner)
{
	int process = (int)syscall(SYS_pidfd_open, owner->pid, 0);
	struct stat status;

	if (process < 0)
		return -errno;

	int fd = (int)syscall(SYS_pidfd_getfd, process, owner->fd, 0);
	if (fd < 0)
		fd = -errno;
	close(process);
	if (fd < 0 || (fstat(fd, &status) == 0 && status.st_ino == owner->inode))
		return fd;
	close(fd);
	return -EBADF;
}
