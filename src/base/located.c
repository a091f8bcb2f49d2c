#include "base/located.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

struct errand {
	struct author author;
	const char *path;
	int fd;
};

bool locate_path(struct located *file, int flags, const char *path, ...)
{
	char name[PATH_MAX];
	va_list args;

	va_start(args, path);
	int length = vsnprintf(name, sizeof(name), path, args);
	va_end(args);

	file->handle = length < PATH_MAX ? open(name, O_PATH | O_CLOEXEC | flags) : -1;
	if (file->handle < 0)
		return false;
	if (fstat(file->handle, &file->status) == 0 && S_ISREG(file->status.st_mode))
		return true;
	close(file->handle);
	return false;
}

int locate_open(struct located *file)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", file->handle);

	/* Without O_NONBLOCK, whoever holds a lease on the file could make us wait. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(file->handle);
	return fd;
}

int locate_open_path(const char *path)
{
	struct located file;

	return locate_path(&file, 0, "%s", path) ? locate_open(&file) : -1;
}

/* These ids are the thread's own, and end with it. libc's setgroups() would change all threads'. */
static void *open_as_author(void *context)
{
	struct errand *errand = context;
	struct located file;

	if (syscall(SYS_setgroups, 0, NULL) < 0)
		return NULL;
	setfsgid(errand->author.group);
	setfsuid(errand->author.user);
	if ((uid_t)setfsuid(-1) != errand->author.user ||
	    !locate_path(&file, 0, "%s", errand->path))
		return NULL;
	if (file.status.st_size)
		errand->fd = locate_open(&file);
	else
		close(file.handle);
	return NULL;
}

int locate_open_for(struct author author, const char *path)
{
	struct errand errand = { author, path, -1 };
	struct located file;
	pthread_t thread;

	if (!locate_path(&file, 0, "%s", path))
		return -1;
	if (file.status.st_size &&
	    (geteuid() != 0 || author.user == 0 || file.status.st_uid == author.user))
		return locate_open(&file);
	close(file.handle);

	/* Any thread's change of ids clears this for the whole process. */
	long was_dumpable = prctl(PR_GET_DUMPABLE);
	if (file.status.st_size && pthread_create(&thread, NULL, open_as_author, &errand) == 0) {
		pthread_join(thread, NULL);
		prctl(PR_SET_DUMPABLE, was_dumpable);
	}
	return errand.fd;
}
