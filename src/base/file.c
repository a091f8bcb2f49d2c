#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Newer than the oldest headers that we build with, and the same on every processor. */
#define CALL_CLOSE_RANGE 436

static ssize_t read_formatted(char *buffer, size_t size, const char *format, va_list args)
{
	char path[PATH_MAX];
	size_t length = 0;
	ssize_t got = 0;

	buffer[0] = '\0';
	vsnprintf(path, sizeof(path), format, args);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	while (length + 1 < size && (got = read(fd, buffer + length, size - 1 - length)) > 0)
		length += got;
	ssize_t result = got < 0 ? -errno : (ssize_t)length;
	close(fd);
	buffer[length] = '\0';
	return result;
}

ssize_t file_read(char *buffer, size_t size, const char *path, ...)
{
	va_list args;

	va_start(args, path);
	ssize_t length = read_formatted(buffer, size, path, args);
	va_end(args);
	return length;
}

int file_read_number(long *value, const char *path, ...)
{
	char text[32];
	char *end;
	va_list args;

	va_start(args, path);
	ssize_t length = read_formatted(text, sizeof(text), path, args);
	va_end(args);
	if (length < 0)
		return (int)length;
	long number = strtol(text, &end, 10);
	if (end == text)
		return -EINVAL;
	*value = number;
	return 0;
}

const char *file_field(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *line = text; *line; line = strchrnul(line, '\n'), line += !!*line) {
		if (strncmp(line, name, length) != 0)
			continue;
		const char *colon = line + length + strspn(line + length, " \t");
		if (*colon == ':')
			return colon + 1 + strspn(colon + 1, " \t");
	}
	return NULL;
}

bool file_field_number(const char *text, const char *name, uint64_t *value)
{
	const char *field = file_field(text, name);

	if (field)
		*value = strtoull(field, NULL, 10);
	return field;
}

uint64_t file_number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static void close_from(int first)
{
	if (syscall(CALL_CLOSE_RANGE, first, ~0U, 0) == 0)
		return;

	/* The table's size, since the limit may be a million. */
	char status[1024] = "";

	file_read(status, sizeof(status), "/proc/thread-self/status");
	for (int fd = first, end = (int)file_number_after(status, "FDSize:") ?: getdtablesize();
	     fd < end; fd++)
		close(fd);
}

void file_close_others(int own_fd, const int *kept_fds, size_t kept_count)
{
	int highest = own_fd;

	for (size_t i = 0; i < kept_count; i++)
		if (kept_fds[i] > highest)
			highest = kept_fds[i];
	for (int fd = 0; fd < highest; fd++) {
		bool kept = fd == own_fd;
		for (size_t i = 0; i < kept_count; i++)
			kept |= fd == kept_fds[i];
		if (!kept)
			close(fd);
	}
	close_from(highest + 1);
}
