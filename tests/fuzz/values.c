/* The small parsers, of options' values and of binary tables. Each gets the whole input. */
#include <errno.h>

#include "base/cpus.h"
#include "collect/kernel/tracefs.h"
#include "collect/pmu/pfm.h"
#include "collect/pmu/spec.h"
#include "fuzz.h"
#include "hardware/memory/dimms.h"
#include "hardware/pci.h"
#include "hardware/pcie.h"
#include "probe/regions/sites.h"
#include "symbols/demangle.h"
#include "verdict/diff/gates.h"

/* These two would look the input's names up in the kernel's files. meson.build diverts them. */
int __wrap_tracefs_open(struct tracefs *tracefs, struct error *err)
{
	*tracefs = (struct tracefs){ .fd = -1 };
	return error_set(err, EPERM, "cannot reach tracefs");
}

int __wrap_pfm_encode(struct pfm_encoding *encoding __attribute__((unused)),
		      const char *name __attribute__((unused)),
		      struct error *err __attribute__((unused)))
{
	return -ENOENT;
}

static void parse_events(const char *text)
{
	struct catalog *catalog = catalog_new(strchr(text, '.') ? "GenuineIntel-6-6A" : NULL);
	event_specs specs = { 0 };
	struct error err;

	catalog_event(catalog, catalog_event_name(catalog, text));
	event_specs_parse(&specs, text, catalog, &err);
	event_specs_free(&specs);
	catalog_free(catalog);
}

static void parse_cpus(const char *text)
{
	cpu_set_t cpus, again;
	struct error err;

	if (cpus_parse(&cpus, text, &err) < 0)
		return;

	char *written = cpus_format(&cpus);
	EXPECT(cpus_parse(&again, written, &err) == 0 && CPU_EQUAL(&cpus, &again));
	free(written);
}

static void parse_text(const char *text)
{
	struct error err;

	parse_events(text);
	parse_cpus(text);
	gate_parse(&(struct gate){ 0 }, text, &err);
	pcie_link_parse(&(struct pcie_link){ 0 }, text, &err);
	EXPECT(pci_address_parse(&(struct pci_address){ 0 }, text) <= strlen(text));
	demangle_with_parameters(&(struct name){ 0 }, text);
}

static void parse_tables(struct input input)
{
	struct region_sites sites = { 0 };
	struct error err;

	pci_config_parse(input.bytes, input.size);
	dimms_parse(&(struct dimms){ 0 }, input.bytes, input.size, cpu_model_find("icx"), 2, &err);
	region_sites_parse(&sites, input.bytes, input.size, 0x1000, "module");
	free(region_sites_names(&sites));
	region_sites_free(&sites);
}

void fuzz_values(struct input input)
{
	char *text = input_text(input);

	parse_text(text);
	parse_tables(input);
	free(text);
}
