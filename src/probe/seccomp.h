/* Whether a thread's seccomp filters would let it make a call. In doubt, they would not. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"
#include "base/error.h"
#include "probe/call.h"

typedef ARRAY(struct sock_fprog) seccomp_filters;

/* Refuses a thread whose filters we could not read. Says whether it has any. Stops nothing. */
int seccomp_precheck(pid_t pid, pid_t tid, bool *filtered, struct error *err);

/* The thread must be our tracee, and stopped. */
int seccomp_read(seccomp_filters *filters, pid_t pid, pid_t tid, struct error *err);
void seccomp_free(seccomp_filters *filters);

/* True if every filter allows this call, from any address, whatever its unknown arguments. */
bool seccomp_allows(const seccomp_filters *filters, const struct call *call);
