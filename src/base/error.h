/* Errors travel up as a negative errno and a message. Only cli/ prints them. */
#pragma once

struct error {
	char message[512]; /* what failed and why, in lower case with no full stop */
	char remedy[256];  /* what to do about it; may be empty */
};

/* Sets the message, clears the remedy and returns -code. The arguments may point into *err. */
int error_set(struct error *err, int code, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The same for a failed system call: appends errno's text and returns -errno. */
int error_errno(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

void error_remedy(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
