#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"

#include "base/alloc.h"
#include "base/privilege.h"
#include "collect/container.h"
#include "collect/quota.h"

#define ID "3f2a9c1b7d4e0123456789abcdef0123456789abcdef0123456789abcdef0123"
#define BIT(capability) (UINT64_C(1) << (capability))

static void expect_name(const char *cgroups, const char *name)
{
	struct container_name found = container_in_cgroups(cgroups);

	assert_string_equal(found.text, name);
}

TEST(a_container_is_named_from_its_cgroup)
{
	expect_name("0::/system.slice/docker-" ID ".scope\n", "docker 3f2a9c1b7d4e");
	expect_name("5:cpuset:/\n4:cpu,cpuacct:/docker/" ID "\n", "docker 3f2a9c1b7d4e");
	expect_name("0::/kubepods.slice/kubepods-pod1b2c_3d.slice/cri-containerd-" ID ".scope\n",
		    "kubernetes 3f2a9c1b7d4e");
	expect_name("0::/machine.slice/libpod-" ID ".scope/container\n", "podman 3f2a9c1b7d4e");
	expect_name("0::/lxc.payload.edge/system.slice\n", "lxc edge");
	expect_name("0::/system.slice/docker.service\n", "");
	expect_name("", "");
}

static void expect_remedy(struct confinement confinement, int capability, const char *words)
{
	struct error err = { .remedy = "run as root" };

	privilege_judge(&err, capability, &confinement);
	assert_non_null(strstr(err.remedy, words));
}

TEST(the_setting_that_is_in_the_way_is_named)
{
	const uint64_t admin = BIT(CAP_SYS_ADMIN);

	expect_remedy((struct confinement){ 0 }, CAP_BPF, "run as root");
	expect_remedy((struct confinement){ true, .has_seccomp = true }, CAP_BPF, "--cap-add BPF");
	expect_remedy((struct confinement){ true, .bounding_caps = admin }, CAP_BPF, "run as root");
	expect_remedy((struct confinement){ true, false, true, admin, admin }, CAP_PERFMON,
		      "seccomp=unconfined");
	expect_remedy((struct confinement){ true, false, true, admin, admin }, CAP_SYS_PTRACE,
		      "--cap-add SYS_PTRACE");
	expect_remedy((struct confinement){ true, true, false, admin, admin }, CAP_PERFMON,
		      "record from the host");
}

TEST(a_fifo_in_place_of_a_cgroup_s_file_is_not_opened)
{
	struct quota quota = { .folder = "/tmp/whystall-XXXXXX" };
	char *path = alloc_printf("%s/cpu.stat", mkdtemp(quota.folder));

	assert_int_equal(mkfifo(path, 0600), 0);
	assert_int_equal(quota_throttling(&quota).periods, 0);
	assert_int_equal(unlink(path) | rmdir(quota.folder), 0);
	free(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_container_is_named_from_its_cgroup),
		cmocka_unit_test(the_setting_that_is_in_the_way_is_named),
		cmocka_unit_test(a_fifo_in_place_of_a_cgroup_s_file_is_not_opened),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
