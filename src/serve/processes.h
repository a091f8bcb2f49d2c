/* The processes that a user may choose to record. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

/* DPDK programs first, and then the busiest. The caller and its server are left out. */
void processes_list(json_t *root, pid_t server);
