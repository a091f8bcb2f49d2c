/*
 * Telemetry names neither a PCI device's driver nor its arguments. The one shows in the names of
 * its counters, and the others are on the program's command line.
 */
#include "collect/dpdk/xstats.h"

#include <stdio.h>

#include "base/clock.h"
#include "collect/nic/interface.h"

#define PCI_DOMAIN "0000:"

static uint64_t number_in(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static void describe(const struct xstats *xstats)
{
	if (xstats->driver)
		writer_put(xstats->tally.writer, &(struct record){ .type = RECORD_NIC,
								   .time_ns = clock_now_ns(),
								   .nic = xstats->setup });
}

/* In "-a3b:00.0,x=1", "--vdev=net_null0,x=1" or the like, what follows the device's name. */
static const char *arguments_after(const char *word, const char *device)
{
	if (strncmp(device, PCI_DOMAIN, strlen(PCI_DOMAIN)) == 0)
		device += strlen(PCI_DOMAIN);

	const char *found = strcasestr(word, device);
	return found && found + strlen(device) == strchr(word, ',') ? found + strlen(device) + 1
								    : NULL;
}

static const char *device_arguments(struct arena *arena, pid_t pid, const char *device)
{
	FILE *words = fopen(arena_printf(arena, "/proc/%d/cmdline", pid), "re");
	const char *found = NULL;
	char *word = NULL;
	size_t size = 0;

	while (words && !found && getdelim(&word, &size, '\0', words) > 0)
		found = arguments_after(word, device);

	char *lines = found ? arena_printf(arena, "%s\n", found) : NULL;
	for (char *comma = lines; comma && (comma = strchr(comma, ','));)
		*comma = '\n';
	free(word);
	if (words)
		fclose(words);
	return lines;
}

void xstats_take_info(struct xstats *xstats, struct writer *writer,
		      const struct dpdk_port_record *port, const json_t *info)
{
	struct arena *strings = &xstats->strings;
	const char *name = arena_string(strings, port->name);

	xstats->setup = (struct nic_record){
		.name = name,
		.pid = port->pid,
		.port = port->port,
		.driver = arena_string(strings, port->driver),
		.pci_address = arena_printf(strings, "%.*s", pci_address_length(name), name),
		.rx_queues = number_in(info, "nb_rx_queues"),
		.tx_queues = number_in(info, "nb_tx_queues"),
		.mtu = number_in(info, "mtu"),
		.options = device_arguments(strings, (pid_t)port->pid, name),
	};
	xstats->tally.writer = writer;
	xstats->tally.nic = name;
	xstats->tally.pid = port->pid;
}

static void recognise(struct xstats *xstats, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count && !xstats->driver && !*xstats->setup.driver; i++)
		xstats->driver = nic_driver_marked_by(names[i], true);
	if (xstats->driver)
		xstats->setup.driver = xstats->driver->name;
	else
		xstats->driver = nic_driver_find(xstats->setup.driver, true);
	describe(xstats);
}

void xstats_take_counters(struct xstats *xstats, const json_t *counters, uint64_t read_ns)
{
	ARRAY(const char *) names = { 0 };
	ARRAY(uint64_t) values = { 0 };
	const char *name;
	json_t *value;

	if (!xstats->setup.name || !json_object_size(counters))
		return;
	json_object_foreach((json_t *)counters, name, value)
	{
		*array_push(&names) = name;
		*array_push(&values) = json_integer_value(value);
	}
	if (!xstats->driver)
		recognise(xstats, names.items, names.count);
	nic_tally_name(&xstats->tally, xstats->driver, names.items, names.count, read_ns);
	nic_tally_put(&xstats->tally, values.items, 0, read_ns);
	array_free(&names);
	array_free(&values);
}

void xstats_take_link(struct xstats *xstats, const json_t *link)
{
	const char *status = json_string_value(json_object_get(link, "status"));
	uint64_t megabits = number_in(link, "speed");

	xstats->setup.flags = status && strcmp(status, "DOWN") == 0 ? NIC_LINK_DOWN : 0;
	xstats->setup.speed_bits_per_s = megabits < UINT32_MAX ? megabits * BITS_PER_MEGABIT : 0;
	describe(xstats);
}

void xstats_take_queue(struct xstats *xstats, const json_t *queue, bool receives)
{
	*(receives ? &xstats->setup.rx_ring : &xstats->setup.tx_ring) = number_in(queue, "nb_desc");
	describe(xstats);
}

void xstats_free(struct xstats *xstats)
{
	nic_tally_free(&xstats->tally);
	arena_free(&xstats->strings);
	*xstats = (struct xstats){ 0 };
}
