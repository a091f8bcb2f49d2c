/* A connection to one process's DPDK telemetry socket. Nothing here blocks. */
#pragma once

#include <sched.h>
#include <stdbool.h>

#include <jansson.h>

#include "base/error.h"
#include "collect/proc.h"

struct telemetry {
	int fd; /* negative while there is no connection */
	pid_t pid;
	pid_list earlier_threads; /* until the server's thread is known */
	pid_t server_tid;
};

/* The path that the process bound its socket to, or NULL. It only reads. The caller frees it. */
char *telemetry_path(pid_t pid);

int telemetry_connect(struct telemetry *telemetry, pid_t pid, struct error *err);
void telemetry_disconnect(struct telemetry *telemetry);

bool telemetry_ask(struct telemetry *telemetry, const char *request);

/*
 * Takes the greeting or the next answer, waiting until the deadline at most. Returns 0, -EAGAIN or
 * -ECONNRESET. The caller owns *message, which is NULL if it was not JSON.
 */
int telemetry_receive(struct telemetry *telemetry, json_t **message, uint64_t deadline_ns);

/*
 * DPDK starts a thread for each connection, which may be allowed on a polling CPU. Once the
 * greeting has come, this moves our connection's thread off such CPUs. Returns false if there is no
 * other.
 */
bool telemetry_keep_off(struct telemetry *telemetry, const cpu_set_t *polled_cpus);
