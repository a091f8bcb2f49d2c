/* PCI addresses, classes and configuration space. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pci_address {
	unsigned domain, bus, slot, function;
};

struct pci_name {
	char text[20]; /* "0000:81:00.0" */
};

/* Reads "0000:81:00.0" or "81:00.0" from the start of the text. Returns its length, or 0. */
size_t pci_address_parse(struct pci_address *address, const char *text);
struct pci_name pci_address_name(struct pci_address address);

/* A class here is the base class and the subclass, without the programming interface. */
#define PCI_CLASS_ETHERNET 0x0200
#define PCI_CLASS_INFINIBAND 0x0207
#define PCI_CLASS_BRIDGE 0x0604

bool pci_class_is_nic(uint64_t class);

/* "Ethernet controller", as lspci words it; NULL for all but the classes that move much data. */
const char *pci_class_name(uint64_t class);
/* The reverse, for a name at the start of the text; 0 if there is none. */
unsigned pci_class_named(const char *text);

/* Of a maker's name at the start of the text, or of a driver's such as "mlx5"; 0 if unknown. */
unsigned pci_vendor_named(const char *text);
unsigned pci_vendor_of_driver(const char *driver);
bool pci_vendor_is_hypervisor(uint64_t vendor);

/* Whether it is a NIC inside a chipset or processor that claims a link. The name may be empty. */
bool pci_is_on_chip(uint64_t vendor, uint64_t device, const char *name);

/* The most of configuration space that is needed. Only root may read past the first 64 bytes. */
#define PCI_CONFIG_BYTES 256

/* What it does not say, or was cut off before saying, is 0. */
struct pci_config {
	unsigned vendor, device, class;
	unsigned secondary_bus; /* of a bridge */
	unsigned port_type_plus_one;
	unsigned gen, width, max_gen, max_width;
	unsigned mps, max_mps, mrrs;
};

struct pci_config pci_config_parse(const uint8_t *bytes, size_t size);
