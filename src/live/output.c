#include "live/output.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/place.h"

static int create_numbered(const char *stem, const char *suffix, char **path, struct error *err)
{
	for (unsigned number = 1;; number++) {
		*path = number == 1 ? alloc_printf("%s.%s", stem, suffix)
				    : alloc_printf("%s-%u.%s", stem, number, suffix);

		int fd = place_create(*path, err);
		if (fd != -EEXIST)
			return fd;
		free(*path);
	}
}

char *output_date(void)
{
	time_t now = time(NULL);
	struct tm local;
	char date[64];

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime_r(&now, &local));
	return alloc_string(date);
}

char *output_dated_stem(void)
{
	char *date = output_date(), *stem = alloc_printf("whystall-%s", date);

	free(date);
	return stem;
}

static int create_dated(struct output *output, struct error *err)
{
	char *stem = output_dated_stem();
	int fd = create_numbered(stem, "why", &output->path, err);

	free(stem);
	return fd;
}

static int move_aside(struct output *output, struct error *err)
{
	struct stat status;
	char *kept;

	if (lstat(output->path, &status) < 0)
		return 0;
	if (!S_ISREG(status.st_mode)) {
		error_set(err, EINVAL, "cannot record into %s: it is %s", output->path,
			  S_ISLNK(status.st_mode)   ? "a symbolic link"
			  : S_ISDIR(status.st_mode) ? "a folder"
						    : "not a regular file");
		error_remedy(err, "give -o the name of a file");
		return -EINVAL;
	}
	/* An empty file, as mktemp leaves, holds nothing to keep. */
	if (!status.st_size)
		return place_remove(output->path, err);

	int fd = create_numbered(output->path, "old", &kept, err);
	int rc = fd < 0 ? fd : place_rename(output->path, kept, err);

	if (fd >= 0)
		close(fd);
	if (fd >= 0 && rc < 0)
		place_remove(kept, &(struct error){ 0 });
	if (rc == 0) {
		output->moved_aside = kept;
		return 0;
	}
	free(kept);
	return error_set(err, -rc, "cannot move the earlier %s aside: %s", output->path,
			 err->message);
}

int output_create(struct output *output, const char *path, struct error *err)
{
	*output = (struct output){ .fd = -1 };
	if (!path) {
		output->fd = create_dated(output, err);
	} else if (strcmp(path, "/dev/null") == 0) {
		output->fd = memfd_create("recording", MFD_CLOEXEC);
		if (output->fd < 0)
			return error_errno(err, "cannot create a recording in memory");
	} else {
		output->path = alloc_string(path);

		int rc = move_aside(output, err);
		if (rc < 0)
			return rc;
		output->fd = place_create(path, err);
	}
	if (output->fd >= 0)
		return 0;

	error_remedy(err, "choose another place with -o");
	return output->fd;
}

int output_create_numbered(struct output *output, const char *stem, const char *suffix,
			   struct error *err)
{
	*output = (struct output){ 0 };
	output->fd = create_numbered(stem, suffix, &output->path, err);
	return output->fd < 0 ? output->fd : 0;
}

int output_rename(struct output *output, const char *path, struct error *err)
{
	int rc = place_rename(output->path, path, err);

	if (rc < 0)
		return rc;
	free(output->path);
	output->path = alloc_string(path);
	return 0;
}

int output_rename_new(struct output *output, const char *stem, struct error *err)
{
	struct output reserved;
	int rc = output_create_numbered(&reserved, stem, "why", err)
			 ?: output_rename(output, reserved.path, err);

	if (rc < 0)
		output_undo(&reserved);
	output_free(&reserved);
	return rc;
}

bool output_is_in_place(const struct output *output)
{
	struct stat ours, named;

	return fstat(output->fd, &ours) == 0 && lstat(output->path, &named) == 0 &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

void output_undo(struct output *output)
{
	struct error ignored;

	if (output->fd >= 0 && output->path)
		place_remove(output->path, &ignored);
	if (output->moved_aside)
		place_rename(output->moved_aside, output->path, &ignored);
}

void output_free(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	free(output->path);
	free(output->moved_aside);
}
