/*
 * Encodings are those of Intel's perfmon tables and of Linux's for AMD. Within a set, an event that
 * fits only the low counters comes first, since the kernel does not know all such limits and hands
 * counters out in order.
 */
#include "hardware/io.h"

#include <string.h>

#include "base/array.h"

#define DWORD_BYTES 4
#define FIRST_MODERATOR_EVENT 0x81f
#define MODERATOR_EVENT_STEP 0x40
/* Several times what all the lanes of a socket carry, and what its queues can see. */
#define MOST_BYTES_PER_S 2e12
#define MOST_EVENTS_PER_S 1e11

/* clang-format off */
#define SET(...) { { __VA_ARGS__ } }
#define END { { { 0 } } }

static const struct io_set port_sets[] = {
	SET({ IO_WRITE_BYTES, "event=0x83,umask=0x01", DWORD_BYTES },
	    { IO_READ_BYTES, "event=0x83,umask=0x04", DWORD_BYTES },
	    { IO_MMIO_WRITE_BYTES, "event=0xc0,umask=0x01", DWORD_BYTES },
	    { IO_MMIO_READ_BYTES, "event=0xc0,umask=0x04", DWORD_BYTES }),
	SET({ IO_WRITES, "event=0x84,umask=0x01", 0 },
	    { IO_READS, "event=0x84,umask=0x04", 0 },
	    { IO_MMIO_WRITES, "event=0xc1,umask=0x01", 0 },
	    { IO_MMIO_READS, "event=0xc1,umask=0x04", 0 }),
	END,
};

static const struct io_set skylake_stack_sets[] = {
	SET({ IO_IOTLB_HITS, "event=0x41,umask=0x01", 0 },
	    { IO_IOTLB_MISSES, "event=0x41,umask=0x20", 0 },
	    { IO_CONTEXT_MISSES, "event=0x41,umask=0x02", 0 }),
	SET({ IO_TABLE_MISSES, "event=0x41,umask=0x04", 0 },
	    { IO_TABLE_MISSES, "event=0x41,umask=0x08", 0 },
	    { IO_TABLE_MISSES, "event=0x41,umask=0x10", 0 }),
	END,
};

#define STACK_SETS(reads_umask) {					\
	SET({ IO_IOTLB_MISSES, "event=0x40,umask=0x20", 0 },		\
	    { IO_IOTLB_LOOKUPS, "event=0x40,umask=0x01", 0 },		\
	    { IO_IOMMU_READS, "event=0x41,umask=" #reads_umask, 0 }),	\
	END }

static const struct io_set icelake_stack_sets[] = STACK_SETS(0x40);
static const struct io_set rapids_stack_sets[] = STACK_SETS(0xc0);

/* One register in each cache slice picks the kind of request, so each kind is a set. */
#define FILTERED(event, umask, filter) \
	"event=" #event ",umask=" #umask ",config1=" #filter "00000000"

static const struct io_set skylake_cache_sets[] = {
	SET({ IO_WRITE_MISS_OCCUPANCY, FILTERED(0x36, 0x24, 0x49033), 0 },
	    { IO_WRITE_MISSES, FILTERED(0x35, 0x24, 0x49033), 0 },
	    { IO_WRITE_HITS, FILTERED(0x35, 0x14, 0x49033), 0 },
	    { IO_CACHE_CYCLES, "event=0x00", 0 }),
	SET({ IO_READ_MISS_OCCUPANCY, FILTERED(0x36, 0x24, 0x43c33), 0 },
	    { IO_READ_MISSES, FILTERED(0x35, 0x24, 0x43c33), 0 },
	    { IO_READ_HITS, FILTERED(0x35, 0x14, 0x43c33), 0 }),
	SET({ IO_PARTIAL_WRITE_MISSES, FILTERED(0x35, 0x24, 0x40033), 0 },
	    { IO_PARTIAL_WRITE_HITS, FILTERED(0x35, 0x14, 0x40033), 0 }),
	SET({ IO_MMIO_READS, FILTERED(0x35, 0x21, 0x40040e33), 0 }),
	SET({ IO_MMIO_WRITES, FILTERED(0x35, 0x21, 0x40041e33), 0 }),
	END,
};

#define CACHE_SETS(clock) {							\
	SET({ IO_WRITE_MISS_OCCUPANCY, "event=0x36,umask=0xcc43fe04", 0 },	\
	    { IO_WRITE_MISSES, "event=0x35,umask=0xcc43fe04", 0 },		\
	    { IO_WRITE_HITS, "event=0x35,umask=0xcc43fd04", 0 },		\
	    { IO_CACHE_CYCLES, "event=" #clock, 0 }),				\
	SET({ IO_READ_MISS_OCCUPANCY, "event=0x36,umask=0xc8f3fe04", 0 },	\
	    { IO_READ_MISSES, "event=0x35,umask=0xc8f3fe04", 0 },		\
	    { IO_READ_HITS, "event=0x35,umask=0xc8f3fd04", 0 }),		\
	SET({ IO_PARTIAL_WRITE_MISSES, "event=0x35,umask=0xcd43fe04", 0 },	\
	    { IO_PARTIAL_WRITE_HITS, "event=0x35,umask=0xcd43fd04", 0 },	\
	    { IO_MMIO_READS, "event=0x35,umask=0xc877de01", 0 },		\
	    { IO_MMIO_WRITES, "event=0x35,umask=0xc87fde01", 0 }),		\
	END }

static const struct io_set icelake_cache_sets[] = CACHE_SETS(0x00);
static const struct io_set rapids_cache_sets[] = CACHE_SETS(0x01);

static const struct io_set queue_sets[] = {
	SET({ IO_WRITE_OCCUPANCY, "event=0x0f,umask=0x04", 0 },
	    { IO_WRITE_INSERTS, "event=0x11,umask=0x08", 0 }),
	SET({ IO_READ_OCCUPANCY, "event=0x19", 0 },
	    { IO_READ_INSERTS, "event=0x18", 0 }),
	SET({ IO_QUEUE_CYCLES, "event=0x01", 0 }),
	END,
};

/* To and from the memory of its own socket, and of the other. */
const struct io_set io_moderator_sets[] = {
	SET({ IO_WRITE_BYTES, "umask=0x7ff", IO_LINE_BYTES },
	    { IO_WRITE_BYTES, "umask=0xbff", IO_LINE_BYTES },
	    { IO_READ_BYTES, "umask=0x7fe", IO_LINE_BYTES },
	    { IO_READ_BYTES, "umask=0xbfe", IO_LINE_BYTES }),
	END,
};

const struct io_set io_vtd_sets[] = {
	SET({ IO_IOTLB_LOOKUPS, "iotlb_lookup", 0 },
	    { IO_IOTLB_HITS, "iotlb_hit", 0 }),
	SET({ IO_IOMMU_READS, "iommu_mrds", 0 }),
	END,
};

const struct io_set io_amd_iommu_sets[] = {
	SET({ IO_IOTLB_HITS, "mem_iommu_tlb_pte_hit", 0 },
	    { IO_IOTLB_MISSES, "mem_iommu_tlb_pte_mis", 0 },
	    { IO_TABLE_MISSES, "mem_iommu_tlb_pde_mis", 0 },
	    { IO_IOMMU_READS, "page_tbl_read_tot", 0 }),
	END,
};

static const struct {
	const char *codes;
	struct io_platform platform;
} platforms[] = {
	{ "skx clx", { port_sets, skylake_stack_sets, skylake_cache_sets, queue_sets, 0, 4, 0 } },
	{ "icx",     { port_sets, icelake_stack_sets, icelake_cache_sets, queue_sets, 2, 4, 0 } },
	{ "spr emr", { port_sets, rapids_stack_sets,  rapids_cache_sets,  queue_sets, 1, 8, 0 } },
	{ "gnr",     { port_sets, rapids_stack_sets,  rapids_cache_sets,  queue_sets, 2, 8, 0 } },
	{ "zen4",    { .moderators = 4 } },
	{ "zen5",    { .moderators = 8 } },
};
/* clang-format on */

const struct io_platform *io_platform_find(const char *code)
{
	for (size_t i = 0; i < LENGTH(platforms); i++)
		if (strlen(code) > 2 && strstr(platforms[i].codes, code))
			return &platforms[i].platform;
	return NULL;
}

unsigned io_moderator_event(unsigned moderator)
{
	return FIRST_MODERATOR_EVENT + moderator * MODERATOR_EVENT_STEP;
}

bool io_is_possible(enum io_quantity quantity, double per_s)
{
	if (quantity >= IO_WRITE_MISS_OCCUPANCY)
		return true;
	return !(per_s > (io_is_bytes(quantity) ? MOST_BYTES_PER_S : MOST_EVENTS_PER_S));
}
