#include <linux/if_xdp.h>
#include <net/if.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "rig.h"

#define FRAME_BYTES 2048
#define FILL_ENTRIES 512
#define RX_ENTRIES 256

struct ring {
	uint32_t *producer;
	uint32_t *consumer;
	void *entries;
};

static struct ring fill, rx;

static void *map(size_t bytes, int flags, int fd, off_t offset)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, offset);

	must(memory == MAP_FAILED ? -1 : 0, "mmap");
	return memory;
}

static struct ring map_ring(int fd, struct xdp_ring_offset layout, size_t bytes, off_t which)
{
	char *memory = map(layout.desc + bytes, MAP_SHARED, fd, which);

	return (struct ring){ (void *)(memory + layout.producer),
			      (void *)(memory + layout.consumer), memory + layout.desc };
}

static void size_ring(int fd, int ring, int entries)
{
	must(setsockopt(fd, SOL_XDP, ring, &entries, sizeof(entries)), "sizing a ring");
}

static void give_buffer(uint64_t address)
{
	((uint64_t *)fill.entries)[*fill.producer % FILL_ENTRIES] = address;
	__atomic_store_n(fill.producer, *fill.producer + 1, __ATOMIC_RELEASE);
}

void consumer_open(void)
{
	int fd = (int)must(socket(AF_XDP, SOCK_RAW, 0), "AF_XDP socket");
	size_t bytes = (size_t)FILL_ENTRIES * FRAME_BYTES;
	struct xdp_umem_reg memory = {
		.addr = (uintptr_t)map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
		.len = bytes,
		.chunk_size = FRAME_BYTES,
	};
	struct sockaddr_xdp address = { .sxdp_family = AF_XDP,
					.sxdp_ifindex = if_nametoindex(RECEIVER) };
	struct xdp_mmap_offsets layout;
	socklen_t layout_bytes = sizeof(layout);

	/* Later kernels give the struct's padding a meaning, so it is left out. */
	must(setsockopt(fd, SOL_XDP, XDP_UMEM_REG, &memory, offsetof(struct xdp_umem_reg, flags)),
	     "registering buffers");
	size_ring(fd, XDP_UMEM_FILL_RING, FILL_ENTRIES);
	size_ring(fd, XDP_UMEM_COMPLETION_RING, FILL_ENTRIES);
	size_ring(fd, XDP_RX_RING, RX_ENTRIES);
	must(getsockopt(fd, SOL_XDP, XDP_MMAP_OFFSETS, &layout, &layout_bytes), "ring layout");
	fill = map_ring(fd, layout.fr, FILL_ENTRIES * sizeof(uint64_t), XDP_UMEM_PGOFF_FILL_RING);
	rx = map_ring(fd, layout.rx, RX_ENTRIES * sizeof(struct xdp_desc), XDP_PGOFF_RX_RING);
	for (uint64_t frame = 0; frame < FILL_ENTRIES; frame++)
		give_buffer(frame * FRAME_BYTES);
	must(bind(fd, (struct sockaddr *)&address, sizeof(address)), "binding the AF_XDP socket");
	rig_set_target("sockets", fd);
}

void consumer_take(bool refill)
{
	uint32_t end = __atomic_load_n(rx.producer, __ATOMIC_ACQUIRE);

	for (uint32_t next = *rx.consumer; refill && next != end; next++)
		give_buffer(((struct xdp_desc *)rx.entries)[next % RX_ENTRIES].addr);
	__atomic_store_n(rx.consumer, end, __ATOMIC_RELEASE);
}
