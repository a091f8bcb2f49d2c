/* A device's interrupts are listed under its PCI address, which is the same in every namespace. */
#include <glob.h>

#include "base/cpus.h"
#include "base/file.h"
#include "collect/nic/interface.h"

/* Parts of the names that drivers give to the interrupts that serve no queue. */
static const char *const other_work[] = { "async", "config", "misc", "mgmnt", "mbx", "fdir" };

static bool serves_queue(const struct interface *interface, int irq, bool is_only)
{
	char handlers[256];

	if (file_read(handlers, sizeof(handlers), "/sys/kernel/irq/%d/actions", irq) <= 1)
		return false;
	if (is_only)
		return true;
	handlers[strcspn(handlers, "\n")] = '\0';
	for (size_t i = 0; i < LENGTH(other_work); i++)
		if (strstr(handlers, other_work[i]))
			return false;
	return strcmp(handlers, interface->name) != 0; /* Intel's older drivers' link interrupt */
}

static void add_irq(struct interface *interface, int irq, bool is_only)
{
	cpu_set_t cpus;

	if (!serves_queue(interface, irq, is_only))
		return;
	*array_push(&interface->irqs) = irq;
	cpus_of_irq(&cpus, irq);
	CPU_OR(&interface->cpus, &interface->cpus, &cpus);
}

void interface_find_irqs(struct interface *interface)
{
	const char *address = interface->pci_address;
	glob_t vectors;
	long irq;

	interface->irqs.count = 0;
	CPU_ZERO(&interface->cpus);
	if (!*address)
		return;

	char *pattern = alloc_printf("/sys/bus/pci/devices/%s/msi_irqs/*", address);
	if (glob(pattern, 0, NULL, &vectors) == 0) {
		for (size_t i = 0; i < vectors.gl_pathc; i++)
			add_irq(interface, (int)strtol(basename(vectors.gl_pathv[i]), NULL, 10),
				vectors.gl_pathc == 1);
		globfree(&vectors);
	} else if (file_read_number(&irq, "/sys/bus/pci/devices/%s/irq", address) == 0 && irq > 0) {
		add_irq(interface, (int)irq, true);
	}
	free(pattern);
}
