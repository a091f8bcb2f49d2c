#include "collect/machine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/file.h"

static char *copy_line(const char *text)
{
	return alloc_check(strndup(text ?: "", text ? strcspn(text, "\n") : 0));
}

bool machine_is_virtual(void)
{
	char first_cpu[4096];

	return file_read(first_cpu, sizeof(first_cpu), "/proc/cpuinfo") > 0 &&
	       strstr(first_cpu, " hypervisor");
}

void machine_describe(struct writer *writer, uint64_t now_ns)
{
	struct utsname names = { 0 };
	char first_cpu[4096], online[4096];

	uname(&names);
	file_read(first_cpu, sizeof(first_cpu), "/proc/cpuinfo");
	file_read(online, sizeof(online), "/sys/devices/system/cpu/online");
	online[strcspn(online, "\n")] = '\0';

	/* arm64 gives a part number and no name. */
	char *model =
		copy_line(file_field(first_cpu, "model name") ?: file_field(first_cpu, "CPU part"));
	struct record record = {
		.type = RECORD_MACHINE,
		.time_ns = now_ns,
		.machine = {
			.hostname = names.nodename,
			.kernel = names.release,
			.architecture = names.machine,
			.cpu_model = model,
			.online_cpus = online,
			.virtual_machine = machine_is_virtual(),
		},
	};
	writer_put(writer, &record);
	free(model);
}
