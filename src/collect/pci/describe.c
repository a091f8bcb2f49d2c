/* Records PCI devices from sysfs and configuration space. */
#include <glob.h>
#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "base/file.h"
#include "collect/pci/tree.h"
#include "hardware/pcie.h"

#define MOST_PORTS 8
#define BITS_PER_MBIT UINT64_C(1000000)
#define NO_WIDTH 255

static const char *read_text(const struct pci_node *node, const char *name, struct arena *arena)
{
	char text[64];

	if (file_read(text, sizeof(text), PCI_FOLDER "/%s/%s", node->name.text, name) <= 0)
		return "";
	text[strcspn(text, "\n")] = '\0';
	return arena_string(arena, text);
}

const char *pci_read_link(const struct pci_node *node, const char *name, struct arena *arena)
{
	char target[PATH_MAX] = "";

	if (readlink(arena_printf(arena, PCI_FOLDER "/%s/%s", node->name.text, name), target,
		     sizeof(target) - 1) <= 0)
		return "";
	return arena_string(arena, basename(target));
}

static uint64_t read_gen(const struct pci_node *node, const char *name, struct arena *arena)
{
	return pcie_gen_of(strtod(read_text(node, name, arena), NULL));
}

static uint64_t read_width(const struct pci_node *node, const char *name, struct arena *arena)
{
	return strtoul(read_text(node, name, arena), NULL, 10) % NO_WIDTH;
}

static void read_config(const struct pci_node *node, struct pci_device_record *device)
{
	char bytes[PCI_CONFIG_BYTES + 1];
	ssize_t size = file_read(bytes, sizeof(bytes), PCI_FOLDER "/%s/config", node->name.text);
	struct pci_config config = pci_config_parse((uint8_t *)bytes, MAX(size, 0));

	if (size < PCI_CONFIG_BYTES)
		device->flags |= PCI_CONFIG_DENIED;
	device->kind = config.port_type_plus_one;
	device->mps = config.mps;
	device->max_mps = config.max_mps;
	device->mrrs = config.mrrs;
}

static void read_link(const struct pci_node *node, struct pci_device_record *device,
		      struct arena *arena)
{
	/* Reading its registers would wake it. */
	if (strcmp(read_text(node, "power/runtime_status", arena), "suspended") == 0) {
		device->flags |= PCI_ASLEEP;
		return;
	}
	device->gen = read_gen(node, "current_link_speed", arena);
	device->width = read_width(node, "current_link_width", arena);
	device->max_gen = read_gen(node, "max_link_speed", arena);
	device->max_width = read_width(node, "max_link_width", arena);
	read_config(node, device);
}

static const char *read_iommu(const struct pci_node *node, struct arena *arena)
{
	const char *type = read_text(node, "iommu_group/type", arena);

	if (!*pci_read_link(node, "iommu_group", arena) ||
	    strcmp(read_text(node, "iommu_group/name", arena), "vfio-noiommu") == 0)
		return PCI_IOMMU_OFF;
	return *type ? type : PCI_IOMMU_ON;
}

/* A port can have several interfaces, such as representors, which each give its speed. */
static void read_interfaces(const struct pci_node *node, struct pci_device_record *device,
			    struct arena *arena)
{
	long port_mbit[MOST_PORTS] = { 0 };
	glob_t found;

	glob(arena_printf(arena, PCI_FOLDER "/%s/{,virtio*/}net/*", node->name.text), GLOB_BRACE,
	     NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *folder = found.gl_pathv[i];
		long port = 0, mbit = 0;

		device->interfaces = arena_printf(arena, "%s%s%s", device->interfaces ?: "",
						  i ? " " : "", basename(folder));
		file_read_number(&port, "%s/dev_port", folder);
		file_read_number(&mbit, "%s/speed", folder);
		if (port >= 0 && port < MOST_PORTS)
			port_mbit[port] = MAX(port_mbit[port], mbit);
	}
	globfree(&found);
	for (size_t port = 0; port < MOST_PORTS; port++)
		device->ports_bits_per_s += port_mbit[port] * BITS_PER_MBIT;
}

static void describe_one(const struct pci_node *node, uint64_t flags, struct writer *writer)
{
	struct arena arena = { 0 };
	struct record record = { .type = RECORD_PCI_DEVICE, .time_ns = clock_now_ns() };
	struct pci_device_record *device = &record.pci_device;
	long numa_node = -1;

	file_read_number(&numa_node, PCI_FOLDER "/%s/numa_node", node->name.text);
	*device = (struct pci_device_record){
		.address = node->name.text,
		.parent = node->parent ? node->parent->name.text : NULL,
		.physical_function = pci_read_link(node, "physfn", &arena),
		.driver = pci_read_link(node, "driver", &arena),
		.iommu = read_iommu(node, &arena),
		.vendor = strtoul(read_text(node, "vendor", &arena), NULL, 16),
		.device = strtoul(read_text(node, "device", &arena), NULL, 16),
		.class = node->class,
		.flags = flags,
		.node_plus_one = MAX(numa_node + 1, 0),
	};
	if (*device->physical_function)
		device->flags |= PCI_VIRTUAL_FUNCTION;
	if (strcmp(read_text(node, "removable", &arena), "removable") == 0)
		device->flags |= PCI_NOMINAL_LINK;
	read_link(node, device, &arena);
	read_interfaces(node, device, &arena);
	writer_put(writer, &record);
	arena_free(&arena);
}

/* An interrupt with no handler is one that the driver set aside and does not use. */
static void describe_irq(const struct pci_node *node, long irq, struct writer *writer)
{
	char actions[64];
	cpu_set_t cpus;

	if (file_read(actions, sizeof(actions), "/sys/kernel/irq/%ld/actions", irq) <= 1 ||
	    !cpus_of_irq(&cpus, irq))
		return;

	char *list = cpus_format(&cpus);
	writer_put(writer, &(struct record){ .type = RECORD_PCI_IRQ,
					     .time_ns = clock_now_ns(),
					     .pci_irq = { irq, node->name.text, list } });
	free(list);
}

static void describe_irqs(const struct pci_node *node, struct writer *writer)
{
	char *pattern = alloc_printf(PCI_FOLDER "/%s/msi_irqs/*", node->name.text);
	glob_t found;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		describe_irq(node, strtol(basename(found.gl_pathv[i]), NULL, 10), writer);
	globfree(&found);
	free(pattern);
}

static bool is_virtual(const struct pci_node *node)
{
	struct arena arena = { 0 };
	bool virtual = *pci_read_link(node, "physfn", &arena);

	arena_free(&arena);
	return virtual;
}

void pci_describe_nic(const struct pci_tree *tree, const struct pci_node *node, uint64_t flags,
		      struct writer *writer)
{
	array_each(other, &tree->nodes)
		if (other != node && other->top == node->top && !is_virtual(other))
			describe_one(other, 0, writer);
	describe_one(node, flags, writer);
	describe_irqs(node, writer);
}

void pci_survey_nics(const struct pci_tree *tree, struct writer *writer)
{
	array_each(node, &tree->nodes)
		if (pci_class_is_nic(node->class) && !is_virtual(node))
			pci_describe_nic(tree, node, PCI_SURVEYED, writer);
}
