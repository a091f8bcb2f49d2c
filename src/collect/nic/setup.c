#include "collect/nic/setup.h"

#include <linux/ethtool.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpus.h"
#include "collect/nic/ethtool.h"
#include "collect/nic/link.h"
#include "hardware/nic.h"

#define PRIVATE_FLAG_BITS 32

static void read_speed(const struct interface *interface, struct nic_record *nic)
{
	struct ethtool_cmd settings = { .cmd = ETHTOOL_GSET };

	/* veth and its like claim a speed that does not bind them. */
	if (!*interface->pci_address || interface_ethtool(interface, &settings) < 0)
		return;

	/* Not ethtool_cmd_speed(), whose signed shift overflows on an unknown speed. */
	uint32_t megabits = (uint32_t)settings.speed_hi << 16 | settings.speed;

	if (megabits != (uint32_t)SPEED_UNKNOWN)
		nic->speed_bits_per_s = (uint64_t)megabits * BITS_PER_MEGABIT;
}

/* A request that the driver refuses leaves its zeros. */
static void read_queues(const struct interface *interface, struct nic_record *nic)
{
	struct ethtool_ringparam rings = { .cmd = ETHTOOL_GRINGPARAM };
	struct ethtool_channels channels = { .cmd = ETHTOOL_GCHANNELS };

	interface_ethtool(interface, &rings);
	nic->rx_ring = rings.rx_pending;
	nic->rx_ring_max = rings.rx_max_pending;
	nic->tx_ring = rings.tx_pending;
	nic->tx_ring_max = rings.tx_max_pending;
	interface_ethtool(interface, &channels);
	nic->rx_queues = (uint64_t)channels.combined_count + channels.rx_count;
	nic->rx_queues_max = MAX(channels.max_combined, channels.max_rx);
	nic->tx_queues = (uint64_t)channels.combined_count + channels.tx_count;
}

static void read_pacing(const struct interface *interface, struct nic_record *nic)
{
	struct ethtool_coalesce coalescing = { .cmd = ETHTOOL_GCOALESCE };
	struct ethtool_pauseparam pause = { .cmd = ETHTOOL_GPAUSEPARAM };

	if (interface_ethtool(interface, &coalescing) == 0) {
		nic->flags |= NIC_HAS_COALESCING |
			      (coalescing.use_adaptive_rx_coalesce ? NIC_ADAPTIVE_RX : 0);
		nic->rx_coalesce_us = coalescing.rx_coalesce_usecs;
		nic->rx_coalesce_frames = coalescing.rx_max_coalesced_frames;
	}
	if (interface_ethtool(interface, &pause) == 0)
		nic->flags |= NIC_HAS_PAUSE | (pause.rx_pause ? NIC_PAUSE_RX : 0) |
			      (pause.tx_pause ? NIC_PAUSE_TX : 0);
}

static const char *private_flags(const struct interface *interface, struct arena *arena)
{
	struct ethtool_value flags = { .cmd = ETHTOOL_GPFLAGS };
	ethtool_strings names = { 0 };
	const char *text = "";

	if (interface_ethtool(interface, &flags) == 0)
		ethtool_read_strings(interface, ETH_SS_PRIV_FLAGS, &names, arena);
	for (size_t i = 0; i < MIN(names.count, PRIVATE_FLAG_BITS); i++)
		text = arena_printf(arena, "%s%s=%s\n", text, names.items[i],
				    flags.data >> i & 1 ? "on" : "off");
	array_free(&names);
	return text;
}

static void read_state(const struct interface *interface, struct nic_record *nic,
		       struct arena *arena)
{
	const char *parent =
		arena_printf(arena, "/sys/bus/pci/devices/%s/physfn", interface->pci_address);
	struct link link;

	if (access(parent, F_OK) == 0)
		nic->flags |= NIC_VIRTUAL_FUNCTION;
	if (link_read(interface, &link) < 0)
		return;
	nic->mtu = link.mtu;
	nic->flags |= link.running ? 0 : NIC_LINK_DOWN;
}

void nic_describe(const struct interface *interface, struct writer *writer)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };
	struct arena arena = { 0 };

	if (!interface->ifindex)
		return;
	interface_ethtool(interface, &info);

	char *cpus = cpus_format(&interface->cpus);
	struct record record = {
		.type = RECORD_NIC,
		.time_ns = clock_now_ns(),
		.nic = {
			.name = interface->label,
			.driver = interface->driver,
			.firmware = arena_printf(&arena, "%.32s", info.fw_version),
			.pci_address = interface->pci_address,
			.options = private_flags(interface, &arena),
			.cpus = cpus,
		},
	};

	read_speed(interface, &record.nic);
	read_queues(interface, &record.nic);
	read_pacing(interface, &record.nic);
	read_state(interface, &record.nic, &arena);
	writer_put(writer, &record);
	free(cpus);
	arena_free(&arena);
}

void nics_describe_machine(struct writer *writer)
{
	interface_list interfaces = { 0 };

	interfaces_of_machine(&interfaces);
	array_each(interface, &interfaces)
		nic_describe(interface, writer);
	interfaces_free(&interfaces);
}
