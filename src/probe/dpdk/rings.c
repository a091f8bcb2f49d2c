#include "probe/dpdk/rings.h"

#include <errno.h>
#include <fnmatch.h>
#include <sys/param.h>

/*
 * Every release from 19.11 to 26.07 has the same layout. What moves the two ends is the size of a
 * cache line and, from 23.11, RTE_CACHE_GUARD_LINES, which is 1 unless it was changed.
 */
static const struct ring_layout layouts[] = {
	{ "64-byte lines", 64, 128, 256, 384 },
	{ "128-byte lines", 128, 256, 512, 768 },
	{ "64-byte lines, no guard lines", 64, 64, 128, 192 },
	{ "64-byte lines, two guard lines", 64, 192, 384, 576 },
};

struct ring_start {
	char name[ZONE_NAME_BYTES];
	uint32_t flags;
	uint64_t zone;
	uint32_t size;
	uint32_t mask;
	uint32_t capacity;
};

/* One end. In the relaxed-tail mode the first word is a count, but the tail stays in its place. */
struct end {
	uint32_t head;
	uint32_t tail;
	uint32_t mode;
	uint32_t relaxed[3];
};

#define LAST_MODE 3
#define ENTRY_UNIT_BYTES 4
/* The ends are read a moment apart. Further from each other than this, they are not a ring's. */
#define MOST_SKEW (1 << 24)

#define MOST_PORT_DATA_BYTES (8 << 20)
#define MOST_PORTS 256
#define NET_RING_QUEUES 16

const char *ring_zone_name(const struct zone *zone)
{
	/* The second is an event ring of 19.11. */
	return zone_named(zone, "RG_") ?: zone_named(zone, "ERG_");
}

static struct end end_at(const void *bytes, size_t offset)
{
	struct end end;

	memcpy(&end, (const char *)bytes + offset, sizeof(end));
	return end;
}

static bool is_zero(const uint8_t *bytes, size_t from, size_t to)
{
	while (from < to && !bytes[from])
		from++;
	return from == to;
}

static bool fills_zone(const struct ring_layout *layout, uint64_t slots, uint64_t zone_bytes)
{
	if (zone_bytes <= layout->header_bytes)
		return false;

	uint64_t room = zone_bytes - layout->header_bytes;
	uint64_t entry_bytes = room / slots / ENTRY_UNIT_BYTES * ENTRY_UNIT_BYTES;

	return roundup(slots * entry_bytes, layout->line_bytes) == room;
}

static bool fits(const struct found_ring *ring, const uint8_t *bytes, uint64_t slots,
		 uint64_t zone_bytes)
{
	const struct ring_layout *layout = ring->layout;
	struct ring_state state;

	return fills_zone(layout, slots, zone_bytes) &&
	       is_zero(bytes, sizeof(struct ring_start), layout->producer) &&
	       is_zero(bytes, layout->producer + sizeof(struct end), layout->consumer) &&
	       is_zero(bytes, layout->consumer + sizeof(struct end), layout->header_bytes) &&
	       ring_decode(ring, bytes, &state);
}

int ring_recognise(struct found_ring *ring, const struct memory *memory, const struct zone *zone,
		   const struct ring_layout **usual)
{
	uint8_t bytes[RING_MOST_HEADER_BYTES] = { 0 };
	struct ring_start start;
	size_t fitting = 0;

	if (memory_read(memory, zone->is.address, bytes, MIN(sizeof(bytes), zone->is.bytes)) < 0)
		return -ENOTSUP;
	memcpy(&start, bytes, sizeof(start));
	if (strncmp(start.name, ring_zone_name(zone), sizeof(start.name)) != 0 || !start.size ||
	    !powerof2(start.size) || start.mask != start.size - 1 || start.capacity > start.mask)
		return -ENOTSUP;
	for (size_t i = 0; i < LENGTH(layouts); i++) {
		struct found_ring tried = { &layouts[i], zone->is.address, zone->entry,
					    start.capacity };

		if ((!*usual || *usual == tried.layout) &&
		    fits(&tried, bytes, start.size, zone->is.bytes)) {
			*ring = tried;
			fitting++;
		}
	}
	if (fitting != 1)
		return fitting ? -EAGAIN : -ENOTSUP;
	*usual = ring->layout;
	return 0;
}

size_t ring_read_bytes(const struct found_ring *ring)
{
	return ring->layout->consumer + sizeof(struct end);
}

bool ring_decode(const struct found_ring *ring, const void *bytes, struct ring_state *state)
{
	struct end producer = end_at(bytes, ring->layout->producer);
	struct end consumer = end_at(bytes, ring->layout->consumer);
	int64_t used = (int32_t)(producer.tail - consumer.tail), capacity = ring->capacity;
	struct ring_start start;

	memcpy(&start, bytes, sizeof(start));
	*state = (struct ring_state){ producer.tail, consumer.tail, MIN(MAX(used, 0), capacity) };
	return start.zone == ring->entry && start.capacity == capacity &&
	       producer.mode <= LAST_MODE && consumer.mode <= LAST_MODE && used > -MOST_SKEW &&
	       used < capacity + MOST_SKEW;
}

uint64_t ring_tail_address(const struct found_ring *ring, bool of_consumer)
{
	return ring->address + (of_consumer ? ring->layout->consumer : ring->layout->producer) +
	       offsetof(struct end, tail);
}

bool ring_is_of_library(const char *name)
{
	/* Most are lists of free objects, and full when all is well. */
	static const char *const patterns[] = {
		"HT_*",		     /* rte_hash and rte_efd */
		"RCU_*",	     /* deferred frees */
		"af_xdp_ring_*",     /* spare frames */
		"PCAP_RING*",	     /* packets to replay */
		"sw[0-9]*_p[0-9]*",  /* event devices */
		"dsw*[0-9]_p[0-9]*", /* likewise */
		"*_[FRU]_RING",	     /* mlx5's flow counters */
	};

	for (size_t i = 0; i < LENGTH(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

/* How struct rte_eth_dev_data starts, in every release. */
struct port_start {
	char name[64];
	uint64_t queues[2]; /* Rx and Tx */
	uint16_t queue_count[2];
};

/* Each of net_ring's queues starts with a pointer to its ring. */
static void add_queues(address_list *rings, const struct memory *memory, uint64_t list,
		       size_t count)
{
	uint64_t queues[NET_RING_QUEUES], ring;

	count = MIN(count, NET_RING_QUEUES);
	if (!count || memory_read(memory, list, queues, count * sizeof(*queues)) < 0)
		return;
	for (size_t i = 0; i < count; i++)
		if (memory_read(memory, queues[i], &ring, sizeof(ring)) == 0)
			*array_push(rings) = ring;
}

static void add_ports(address_list *rings, const struct memory *memory, const struct zone *zone)
{
	static const char driver[] = "net_ring";
	size_t bytes = MIN(zone->is.bytes, MOST_PORT_DATA_BYTES), ports = 0;
	char *data = alloc_resize(NULL, bytes + 1, 1);
	struct port_start port;

	if (memory_read(memory, zone->is.address, data, bytes) < 0)
		bytes = 0;
	for (size_t at = 0; at + sizeof(port) <= bytes && ports < MOST_PORTS;
	     at += sizeof(uint64_t)) {
		if (memcmp(data + at, driver, strlen(driver)) != 0)
			continue;
		memcpy(&port, data + at, sizeof(port));
		for (size_t side = 0; side < LENGTH(port.queues); side++)
			add_queues(rings, memory, port.queues[side], port.queue_count[side]);
		ports++;
	}
	free(data);
}

void rings_of_ports(address_list *rings, const struct memory *memory, const zone_list *zones)
{
	array_each(zone, zones) {
		if (strcmp(zone->is.name, "rte_eth_dev_data") == 0) {
			add_ports(rings, memory, zone);
			return;
		}
	}
}
