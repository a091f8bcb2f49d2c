#include "hardware/nic.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "hardware/nic_drivers.h"

#define GENERIC "generic"

static bool matches(const char *pattern, const char *name, long *number)
{
	for (; *pattern; pattern++) {
		char *end;

		if (*pattern == '*') {
			size_t rest = strlen(pattern + 1), left = strlen(name);

			return left >= rest && strcmp(name + left - rest, pattern + 1) == 0;
		}
		if (*pattern == '#' && isdigit((unsigned char)*name)) {
			*number = strtol(name, &end, 10);
			name = end;
		} else if (*pattern == '#' || *pattern != *name++) {
			return false;
		}
	}
	return !*name;
}

const struct nic_driver *nic_driver_at(size_t index)
{
	return index < nic_driver_count ? &nic_drivers[index] : NULL;
}

bool nic_driver_is_generic(const struct nic_driver *driver)
{
	return strcmp(driver->family, GENERIC) == 0;
}

const struct nic_driver *nic_driver_find(const char *name, bool dpdk)
{
	const struct nic_driver *generic = NULL;

	for (size_t i = 0; i < nic_driver_count; i++) {
		const struct nic_driver *driver = &nic_drivers[i];

		if (driver->dpdk != dpdk)
			continue;
		if (strcmp(name, driver->name) == 0 || strcmp(name, driver->family) == 0)
			return driver;
		if (nic_driver_is_generic(driver))
			generic = driver;
	}
	return generic;
}

const struct nic_driver *nic_driver_marked_by(const char *counter, bool dpdk)
{
	long number;

	for (size_t i = 0; i < nic_driver_count; i++)
		for (const char *const *mark = nic_drivers[i].marks; *mark; mark++)
			if (nic_drivers[i].dpdk == dpdk && matches(*mark, counter, &number))
				return &nic_drivers[i];
	return NULL;
}

static const struct nic_counter *search(const struct nic_counter *counter, const char *name,
					long *number)
{
	for (; counter->pattern; counter++) {
		*number = -1;
		if (matches(counter->pattern, name, number))
			return counter;
	}
	return NULL;
}

const struct nic_counter *nic_counter_find(const struct nic_driver *driver, const char *name,
					   long *number)
{
	const struct nic_counter *common = driver->dpdk ? nic_dpdk_counters : nic_kernel_counters;
	long unwanted;

	number = number ?: &unwanted;
	return search(driver->counters, name, number) ?: search(common, name, number);
}

bool nic_counter_growth(const struct nic_counter *counter, uint64_t before, uint64_t after,
			uint64_t *growth)
{
	if (nic_counter_is_gauge(counter)) {
		*growth = after;
		return true;
	}
	*growth = after < before ? 0 : after - before;
	return after >= before || !counter;
}

const char *nic_quantity_name(enum nic_quantity quantity)
{
	static const char *const names[NIC_QUANTITY_COUNT] = {
		[NIC_OFFERED] = "offered",
		[NIC_PASSED] = "passed the port",
		[NIC_ACCEPTED] = "passed the filters",
		[NIC_ACCEPTED_BYTES] = "bytes past the filters",
		[NIC_PORT_DROPS] = "port drops",
		[NIC_RING_DROPS] = "ring drops",
		[NIC_ALL_DROPS] = "port and ring drops",
		[NIC_ERRORS] = "damaged frames",
		[NIC_RECEIVED] = "delivered",
		[NIC_RECEIVED_BYTES] = "bytes delivered",
		[NIC_RX_WIRE_BYTES] = "bytes offered",
		[NIC_QUEUE_WORK] = "buffers handled",
		[NIC_SENT] = "sent",
		[NIC_SENT_BYTES] = "bytes sent",
		[NIC_TX_WIRE_BYTES] = "bytes sent",
		[NIC_TX_FULL] = "Tx ring full",
		[NIC_PAUSES_SENT] = "pause frames sent",
		[NIC_PAUSES_RECEIVED] = "pause frames received",
		[NIC_PCIE_WRITE_STALL] = "% of time PCIe writes stalled",
		[NIC_PCIE_READ_STALL] = "% of time PCIe reads stalled",
		[NIC_PCIE_STALL_EVENTS] = "PCIe stall events",
		[NIC_PCIE_DROPS] = "PCIe drops",
		[NIC_PCIE_SIGNAL_ERRORS] = "PCIe signal errors",
		[NIC_OVER_ALLOWANCE] = "over the allowance",
		[NIC_ALLOC_FAILURES] = "allocation failures",
		[NIC_POLLS] = "NAPI polls",
		[NIC_ARMS] = "interrupts re-armed",
		[NIC_XDP_DROPS] = "XDP drops",
		[NIC_XDP_TX] = "XDP transmits",
		[NIC_XDP_REDIRECTS] = "XDP redirects",
		[NIC_XDP_FAILURES] = "XDP failures",
		[NIC_COMPRESSED] = "compressed completions",
	};

	return names[quantity];
}
