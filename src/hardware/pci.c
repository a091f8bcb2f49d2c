#include "hardware/pci.h"

#include <linux/pci_regs.h>
#include <stdio.h>

#include "base/array.h"
#include "hardware/pcie.h"

#define MOST_DOMAIN_DIGITS 8
#define MOST_SLOTS 32
#define MOST_FUNCTIONS 8
#define MOST_CAPABILITIES 48 /* all that fit; more means that the list is a loop */
#define HEADER_KIND_MASK 0x7f

/* Reads so many hexadecimal digits and, unless it is 0, the mark after them. */
static bool take_number(const char **text, size_t digits, char mark, unsigned *number)
{
	if (strspn(*text, "0123456789abcdefABCDEF") != digits || (mark && (*text)[digits] != mark))
		return false;
	*number = strtoul(*text, NULL, 16);
	*text += digits + (mark ? 1 : 0);
	return true;
}

size_t pci_address_parse(struct pci_address *address, const char *text)
{
	const char *rest = text;
	size_t first_digits = strcspn(text, ":");

	*address = (struct pci_address){ 0 };
	if (first_digits >= 4 && first_digits <= MOST_DOMAIN_DIGITS &&
	    !take_number(&rest, first_digits, ':', &address->domain))
		return 0;
	if (take_number(&rest, 2, ':', &address->bus) &&
	    take_number(&rest, 2, '.', &address->slot) &&
	    take_number(&rest, 1, 0, &address->function) && address->slot < MOST_SLOTS &&
	    address->function < MOST_FUNCTIONS)
		return rest - text;
	return 0;
}

struct pci_name pci_address_name(struct pci_address address)
{
	struct pci_name name;

	snprintf(name.text, sizeof(name.text), "%04x:%02x:%02x.%x", address.domain,
		 (uint8_t)address.bus, (uint8_t)address.slot, address.function % MOST_FUNCTIONS);
	return name;
}

static const struct {
	unsigned class;
	const char *name;
} classes[] = {
	{ 0x0104, "RAID bus controller" },
	{ 0x0106, "SATA controller" },
	{ 0x0107, "Serial Attached SCSI controller" },
	{ 0x0108, "Non-Volatile memory controller" },
	{ PCI_CLASS_ETHERNET, "Ethernet controller" },
	{ PCI_CLASS_INFINIBAND, "Infiniband controller" },
	{ 0x0280, "Network controller" },
	{ 0x0300, "VGA compatible controller" },
	{ 0x0302, "3D controller" },
	{ 0x0380, "Display controller" },
	{ PCI_CLASS_BRIDGE, "PCI bridge" },
	{ 0x0b40, "Co-processor" },
	{ 0x0c04, "Fibre Channel" },
	{ 0x1200, "Processing accelerators" },
};

bool pci_class_is_nic(uint64_t class)
{
	return class >> 8 == PCI_CLASS_ETHERNET >> 8;
}

const char *pci_class_name(uint64_t class)
{
	for (size_t i = 0; i < LENGTH(classes); i++)
		if (classes[i].class == class)
			return classes[i].name;
	return NULL;
}

unsigned pci_class_named(const char *text)
{
	for (size_t i = 0; i < LENGTH(classes); i++)
		if (strncasecmp(text, classes[i].name, strlen(classes[i].name)) == 0)
			return classes[i].class;
	return 0;
}

static const struct {
	unsigned id;
	const char *name;
	const char *drivers[8];
	bool is_hypervisor;
} vendors[] = {
	{ 0x8086, "Intel", .drivers = { "ice", "i40e", "ixgbe" } },
	{ 0x15b3, "Mellanox", .drivers = { "mlx5" } },
	{ 0x14e4, "Broadcom", .drivers = { "bnxt" } },
	{ 0x1b36, "Red Hat", .is_hypervisor = true },
	{ 0x15ad, "VMware", .is_hypervisor = true },
};

unsigned pci_vendor_named(const char *text)
{
	for (size_t i = 0; i < LENGTH(vendors); i++)
		if (strncmp(text, vendors[i].name, strlen(vendors[i].name)) == 0)
			return vendors[i].id;
	return 0;
}

unsigned pci_vendor_of_driver(const char *driver)
{
	for (size_t i = 0; i < LENGTH(vendors); i++)
		for (size_t k = 0; k < LENGTH(vendors[i].drivers); k++)
			if (vendors[i].drivers[k] && strcmp(driver, vendors[i].drivers[k]) == 0)
				return vendors[i].id;
	return 0;
}

bool pci_vendor_is_hypervisor(uint64_t vendor)
{
	for (size_t i = 0; i < LENGTH(vendors); i++)
		if (vendors[i].id == vendor)
			return vendors[i].is_hypervisor;
	return false;
}

bool pci_is_on_chip(uint64_t vendor, uint64_t device, const char *name)
{
	static const struct {
		const char *name;
		unsigned first, last;
	} intel_nics[] = {
		{ "I354", 0x1f40, 0x1f45 }, { "X552", 0x15a8, 0x15b0 }, { "X553", 0x15c2, 0x15ce },
		{ "X553", 0x15e4, 0x15e5 }, { "X722", 0x0dda, 0x0dda }, { "X722", 0x37cc, 0x37d4 },
		{ "E822", 0x1890, 0x189a }, { "E823", 0x124c, 0x124f }, { "E823", 0x151d, 0x151d },
		{ "E823", 0x188a, 0x188e }, { "E825", 0x579c, 0x579f },
	};

	if (vendor != pci_vendor_named("Intel"))
		return false;
	for (size_t i = 0; i < LENGTH(intel_nics); i++)
		if ((device >= intel_nics[i].first && device <= intel_nics[i].last) ||
		    (strstr(name, "Connection") && strstr(name, intel_nics[i].name)))
			return true;
	return false;
}

static unsigned word_at(const uint8_t *bytes, size_t offset)
{
	return bytes[offset] | bytes[offset + 1] << 8;
}

static unsigned bits_at(const uint8_t *bytes, size_t offset, unsigned mask)
{
	return (word_at(bytes, offset) & mask) >> __builtin_ctz(mask);
}

static unsigned size_at(const uint8_t *bytes, size_t offset, unsigned mask)
{
	unsigned size = PCIE_LEAST_PAYLOAD_BYTES << bits_at(bytes, offset, mask);

	return size <= PCIE_MOST_PAYLOAD_BYTES ? size : 0;
}

/* The PCI Express capability, if it is there as far as the link's status. */
static const uint8_t *find_express(const uint8_t *bytes, size_t size)
{
	size_t next =
		bits_at(bytes, PCI_STATUS, PCI_STATUS_CAP_LIST) ? bytes[PCI_CAPABILITY_LIST] : 0;

	for (int seen = 0; seen < MOST_CAPABILITIES; seen++) {
		size_t at = next & ~(size_t)3;

		if (at < PCI_STD_HEADER_SIZEOF || at + PCI_CAP_LIST_NEXT >= size)
			return NULL;
		if (bytes[at + PCI_CAP_LIST_ID] == PCI_CAP_ID_EXP)
			return at + PCI_EXP_LNKSTA + 2 <= size ? bytes + at : NULL;
		next = bytes[at + PCI_CAP_LIST_NEXT];
	}
	return NULL;
}

struct pci_config pci_config_parse(const uint8_t *bytes, size_t size)
{
	struct pci_config config = { 0 };

	/* A device that is absent or powered off reads as all ones. */
	if (size < PCI_STD_HEADER_SIZEOF || word_at(bytes, PCI_CLASS_DEVICE) == UINT16_MAX)
		return config;
	config.vendor = word_at(bytes, PCI_VENDOR_ID);
	config.device = word_at(bytes, PCI_DEVICE_ID);
	config.class = word_at(bytes, PCI_CLASS_DEVICE);
	if ((bytes[PCI_HEADER_TYPE] & HEADER_KIND_MASK) == PCI_HEADER_TYPE_BRIDGE)
		config.secondary_bus = bytes[PCI_SECONDARY_BUS];

	const uint8_t *express = find_express(bytes, size);
	if (!express)
		return config;
	config.port_type_plus_one = bits_at(express, PCI_EXP_FLAGS, PCI_EXP_FLAGS_TYPE) + 1;
	config.max_mps = size_at(express, PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_PAYLOAD);
	config.mps = size_at(express, PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_PAYLOAD);
	config.mrrs = size_at(express, PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_READRQ);
	config.max_gen = bits_at(express, PCI_EXP_LNKCAP, PCI_EXP_LNKCAP_SLS);
	config.max_width = bits_at(express, PCI_EXP_LNKCAP, PCI_EXP_LNKCAP_MLW);
	config.gen = bits_at(express, PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_CLS);
	config.width = bits_at(express, PCI_EXP_LNKSTA, PCI_EXP_LNKSTA_NLW);
	return config;
}
