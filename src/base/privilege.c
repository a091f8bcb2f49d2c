#include "base/privilege.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

/* The kernel gives its first namespaces these inode numbers. */
#define FIRST_USER_NAMESPACE 0xeffffffd
#define FIRST_PID_NAMESPACE 0xeffffffc

#define STATUS_BYTES 32768

static const char *const names[] = {
	[CAP_BPF] = "BPF",	 [CAP_IPC_LOCK] = "IPC_LOCK",	[CAP_PERFMON] = "PERFMON",
	[CAP_SYSLOG] = "SYSLOG", [CAP_SYS_ADMIN] = "SYS_ADMIN", [CAP_SYS_PTRACE] = "SYS_PTRACE",
};

static bool is_nested(const char *path, ino_t first)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_ino != first;
}

bool confinement_hides_processes(void)
{
	return is_nested("/proc/self/ns/pid", FIRST_PID_NAMESPACE);
}

/* A container may share the host's processes, and then only its runtime's marks show it. */
static bool has_runtime_mark(void)
{
	return access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0 ||
	       getenv("KUBERNETES_SERVICE_HOST");
}

static uint64_t read_mask(const char *status, const char *name)
{
	return strtoull(file_field(status, name) ?: "", NULL, 16);
}

struct confinement confinement_read(void)
{
	char status[STATUS_BYTES];

	if (file_read(status, sizeof(status), "/proc/self/status") < 0)
		return (struct confinement){ 0 };
	return (struct confinement){
		.in_container = confinement_hides_processes() || has_runtime_mark(),
		.is_rootless = is_nested("/proc/self/ns/user", FIRST_USER_NAMESPACE),
		.has_seccomp = read_mask(status, "Seccomp") != 0,
		.effective_caps = read_mask(status, "CapEff"),
		.bounding_caps = read_mask(status, "CapBnd"),
	};
}

/* In a user namespace the machine's root has another number, but may still own the top folder. */
bool privilege_is_stranger(uid_t user)
{
	const char *sudoer = getenv("SUDO_UID");
	struct stat top;

	return user != 0 && user != geteuid() && !(sudoer && user == strtoul(sudoer, NULL, 10)) &&
	       !(stat("/", &top) == 0 && user == top.st_uid);
}

static bool grants(uint64_t caps, int capability)
{
	/* These were split from CAP_SYS_ADMIN, which still serves. */
	bool admin_serves = capability == CAP_PERFMON || capability == CAP_BPF;

	return caps >> capability & 1 || (admin_serves && caps >> CAP_SYS_ADMIN & 1);
}

void privilege_judge(struct error *err, int capability, const struct confinement *confinement)
{
	const char *name = names[capability];

	if (!confinement->in_container)
		return;
	if (confinement->is_rootless && capability != CAP_SYS_PTRACE)
		error_remedy(err,
			     "this needs the host's CAP_%s, which a container in a user namespace "
			     "cannot have: record from the host",
			     name);
	else if (!grants(confinement->bounding_caps, capability))
		error_remedy(err,
			     "this container lacks CAP_%s: start it with --cap-add %s (Docker), or "
			     "add %s to securityContext.capabilities.add (Kubernetes)",
			     name, name, name);
	else if (!grants(confinement->effective_caps, capability))
		return; /* its root could, as the usual remedy says */
	else if (confinement->has_seccomp)
		error_remedy(err,
			     "this container has CAP_%s, so suspect its seccomp profile: start it "
			     "with " PRIVILEGE_SECCOMP_SETTING,
			     name);
}

void privilege_advise(struct error *err, int capability)
{
	struct confinement confinement = confinement_read();

	privilege_judge(err, capability, &confinement);
}
