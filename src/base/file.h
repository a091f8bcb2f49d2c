/* Reading the kernel's small text files, whose path is a printf format, and closing files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads up to size - 1 bytes and terminates them. Returns the length or a negative errno. */
ssize_t file_read(char *buffer, size_t size, const char *path, ...)
	__attribute__((format(printf, 3, 4)));

/* Reads a file that holds one decimal number. Returns 0 or a negative errno. */
int file_read_number(long *value, const char *path, ...) __attribute__((format(printf, 2, 3)));

/* In lines of the form "name : value", finds where the named line's value starts, or NULL. */
const char *file_field(const char *text, const char *name);

/* The same for a decimal value. Leaves *value alone if there is no such line. */
bool file_field_number(const char *text, const char *name, uint64_t *value);

/* For other layouts: the decimal number that follows the label, or 0 if that is not there. */
uint64_t file_number_after(const char *text, const char *label);

/* For a forked child: closes every descriptor but its own and these. */
void file_close_others(int own_fd, const int *kept_fds, size_t kept_count);
