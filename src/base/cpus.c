#include "base/cpus.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"

#define LIST_BYTES 4096
#define ONLINE_PATH "/sys/devices/system/cpu/online"

static bool take_cpu(const char **text, unsigned long *cpu)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*cpu = strtoul(*text, &end, 10);
	*text = end;
	return *cpu < CPU_SETSIZE;
}

static bool take_range(const char **text, cpu_set_t *cpus)
{
	unsigned long first, last;

	*text += strspn(*text, " ");
	if (!take_cpu(text, &first))
		return false;
	last = first;
	if (**text == '-') {
		++*text;
		if (!take_cpu(text, &last) || last < first)
			return false;
	}
	while (first <= last)
		CPU_SET(first++, cpus);
	*text += strspn(*text, " \n");
	return true;
}

int cpus_parse(cpu_set_t *cpus, const char *list, struct error *err)
{
	CPU_ZERO(cpus);
	for (const char *text = list; take_range(&text, cpus); text++) {
		if (!*text)
			return 0;
		if (*text != ',')
			break;
	}
	error_set(err, EINVAL, "'%s' is not a list of CPUs", list);
	error_remedy(err, "write it like 2 or 0-3,8, with numbers below %d", CPU_SETSIZE);
	return -EINVAL;
}

char *cpus_format(const cpu_set_t *cpus)
{
	char *text;
	size_t size;
	FILE *out = alloc_check(open_memstream(&text, &size));
	const char *separator = "";

	for (int first = 0; first < CPU_SETSIZE; first++) {
		if (!CPU_ISSET(first, cpus))
			continue;
		int last = first;
		while (last + 1 < CPU_SETSIZE && CPU_ISSET(last + 1, cpus))
			last++;
		fprintf(out, "%s%d", separator, first);
		if (last > first)
			fprintf(out, "-%d", last);
		separator = ",";
		first = last;
	}
	fclose(out);
	return text;
}

int cpus_online(cpu_set_t *cpus, struct error *err)
{
	char list[LIST_BYTES];
	ssize_t length = file_read(list, sizeof(list), ONLINE_PATH);

	if (length < 0)
		return error_set(err, (int)-length, "cannot read " ONLINE_PATH ": %s",
				 strerror((int)-length));
	return cpus_parse(cpus, list, err);
}

bool cpus_read(cpu_set_t *cpus, const char *path, ...)
{
	char name[PATH_MAX], list[LIST_BYTES];
	struct error ignored;
	va_list args;

	va_start(args, path);
	vsnprintf(name, sizeof(name), path, args);
	va_end(args);

	bool exists = file_read(list, sizeof(list), "%s", name) >= 0;
	if (cpus_parse(cpus, list, &ignored) < 0)
		CPU_ZERO(cpus);
	return exists;
}

bool cpus_of_irq(cpu_set_t *cpus, long irq)
{
	cpus_read(cpus, "/proc/irq/%ld/effective_affinity_list", irq);
	if (!CPU_COUNT(cpus))
		cpus_read(cpus, "/proc/irq/%ld/smp_affinity_list", irq);
	return CPU_COUNT(cpus);
}

int cpus_first(const cpu_set_t *cpus)
{
	int cpu = 0;

	while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, cpus))
		cpu++;
	return cpu;
}
