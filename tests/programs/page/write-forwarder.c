/* write-forwarder THREADS HZ SECONDS PATHS: writes the recording that forwarder.h describes. */
#include <stdlib.h>
#include <unistd.h>

#include "forwarder.h"

int main(int argc, char **argv)
{
	struct writer *writer;
	struct error err;

	if (argc != 5 || writer_open(&writer, STDOUT_FILENO, &err) < 0)
		return 1;

	struct forwarder_plan plan = {
		.threads = strtoul(argv[1], NULL, 10),
		.hz = strtoul(argv[2], NULL, 10),
		.seconds = strtoul(argv[3], NULL, 10),
		.paths = strtoul(argv[4], NULL, 10),
		.slow_per_s = 2,
	};
	int rc = forwarder_write(writer, plan, &err);
	return writer_close(writer, &err) < 0 || rc < 0;
}
