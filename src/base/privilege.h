/* In a container "run as root" is no remedy. This says which of its settings is in the way. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct confinement {
	bool in_container;
	bool is_rootless; /* its capabilities hold only within a user namespace */
	bool has_seccomp;
	uint64_t effective_caps;
	uint64_t bounding_caps; /* what its root has */
};

/* Our own. */
struct confinement confinement_read(void);

/* Whether we are in a PID namespace that hides the machine's other processes. */
bool confinement_hides_processes(void);

/* Any user but ourselves, root and whoever ran sudo, who all can do what we can already. */
bool privilege_is_stranger(uid_t user);

/* For a refusal that the capability would lift. In a container, it replaces the remedy. */
void privilege_advise(struct error *err, int capability);

/* The same, from the facts. */
void privilege_judge(struct error *err, int capability, const struct confinement *confinement);

#define PRIVILEGE_SECCOMP_SETTING                                                        \
	"--security-opt seccomp=unconfined (Docker), or securityContext.seccompProfile." \
	"type: Unconfined (Kubernetes)"
#define PRIVILEGE_PID_SETTING \
	"--pid=host (Docker), or hostPID or shareProcessNamespace: true (Kubernetes)"
