/*
 * A perf.data names programs, and a program names its debug files. So that no input can have a
 * file of this machine opened, these take the place of the C library's functions, for libdw too.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

#define DESCRIPTORS "/proc/self/fd/"

struct file {
	char *path;
	struct stat status;
};

static char *folder; /* NULL unless confined */
static ARRAY(struct file) files;

void files_confine(void)
{
	folder = alloc_printf("%s/whystall-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	EXPECT(mkdtemp(folder));
}

void files_release(void)
{
	array_each(file, &files) {
		unlink(file->path);
		free(file->path);
	}
	array_free(&files);
	rmdir(folder);
	free(folder);
	folder = NULL;
}

const char *file_make(const char *name, struct input content)
{
	struct file *file = array_push(&files);

	file->path = alloc_printf("%s/%s", folder, name);

	int fd = creat(file->path, S_IRUSR | S_IWUSR);
	EXPECT(write(fd, content.bytes, content.size) == (ssize_t)content.size);
	EXPECT(fstat(fd, &file->status) == 0);
	close(fd);
	return file->path;
}

static const char *own_path(const char *path)
{
	struct stat status = { 0 };

	if (strncmp(path, DESCRIPTORS, strlen(DESCRIPTORS)) == 0)
		fstat((int)strtol(path + strlen(DESCRIPTORS), NULL, 10), &status);
	array_each(file, &files)
		if (strcmp(basename(path), basename(file->path)) == 0 ||
		    (file->status.st_dev == status.st_dev && file->status.st_ino == status.st_ino))
			return file->path;
	errno = ENOENT;
	return NULL;
}

int open(const char *file, int oflag, ...)
{
	const char *path = folder ? own_path(file) : file;

	return path ? openat(AT_FDCWD, path, oflag, S_IRUSR | S_IWUSR) : -1;
}

int open64(const char *file, int oflag, ...) __attribute__((alias("open")));
/* What _FORTIFY_SOURCE turns them into. */
int __open_2(const char *file, int oflag, ...) __attribute__((alias("open"), nonnull));
int __open64_2(const char *file, int oflag, ...) __attribute__((alias("open"), nonnull));

/* Ours are all this one. libFuzzer saves a crash with fopen(), which is left alone. */
FILE *fopen64(const char *filename, const char *modes)
{
	const char *path = folder ? own_path(filename) : filename;

	return path ? fopen(path, modes) : NULL;
}
