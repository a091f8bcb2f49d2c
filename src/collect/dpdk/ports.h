/* The ports' names and the drivers' own counters, from a process's telemetry socket. */
#pragma once

#include "collect/source.h"

struct ports;

struct ports *ports_open(struct collection *collection, pid_t pid);

/* Connects if need be, asks, and puts the answers. Those that are slow are put next time. */
void ports_tick(struct ports *ports, uint64_t now_ns);

/* DPDK's version, or "" until it is known. */
const char *ports_version(const struct ports *ports);

void ports_close(struct ports *ports);
