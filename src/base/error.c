#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int error_set(struct error *err, int code, const char *format, ...)
{
	struct error fresh = { 0 };
	va_list args;

	va_start(args, format);
	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	va_end(args);
	*err = fresh;
	return -code;
}

int error_errno(struct error *err, const char *format, ...)
{
	int code = errno ? errno : EIO;
	char what[sizeof(err->message) - 64];
	va_list args;

	va_start(args, format);
	vsnprintf(what, sizeof(what), format, args);
	va_end(args);
	return error_set(err, code, "%s: %s", what, strerror(code));
}

void error_remedy(struct error *err, const char *format, ...)
{
	char remedy[sizeof(err->remedy)];
	va_list args;

	va_start(args, format);
	vsnprintf(remedy, sizeof(remedy), format, args);
	va_end(args);
	memcpy(err->remedy, remedy, strlen(remedy) + 1);
}
