/* The processes of a run that has several. */
#pragma once

#include <stdint.h>

enum dpdk_role {
	DPDK_ROLE_UNKNOWN,
	DPDK_PRIMARY,
	DPDK_SECONDARY,
};

/* Description, keyed by pid: one that was named or brought along. Descendants have none. */
struct process_record {
	uint64_t pid;
	const char *command; /* quoted for a shell */
	uint64_t brought_by; /* the DPDK primary whose secondary it is; 0 if it was named */
};
