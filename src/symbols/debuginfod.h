/* Fetching debug files from the servers that the user has chosen. A zeroed client is ready. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct debuginfod {
	bool started;
	struct debuginfod_client *client;
	uint64_t waited_ns;
	uint64_t deadline_ns;
};

/* Returns a descriptor, or a negative number. */
int debuginfod_fetch(struct debuginfod *debuginfod, const char *build_id);
void debuginfod_close(struct debuginfod *debuginfod);
