#include "base/slurp.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>

#define READ_BYTES 65536

int slurp_text(text_buffer *text, FILE *in, const char *name, size_t most_mb, struct error *err)
{
	size_t most_bytes = most_mb << 20;
	struct stat status;
	bool is_over = fstat(fileno(in), &status) == 0 && S_ISREG(status.st_mode) &&
		       (size_t)status.st_size > most_bytes;

	while (!is_over && !feof(in)) {
		char *block = array_extend(text, READ_BYTES);
		size_t got = fread(block, 1, READ_BYTES, in);

		text->count -= READ_BYTES - got;
		if (ferror(in))
			return error_errno(err, "cannot read %s", name);
		if (memchr(block, '\0', got))
			break;
		is_over = text->count > most_bytes;
	}
	if (!is_over)
		return 0;
	error_set(err, EFBIG, "%s is over %zu MB", name, most_mb);
	error_remedy(err, "cut out the part that matters");
	return -EFBIG;
}
