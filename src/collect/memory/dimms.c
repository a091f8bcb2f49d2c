#include "collect/memory/dimms.h"

#include <errno.h>
#include <sched.h>

#include "base/clock.h"
#include "base/file.h"
#include "collect/machine.h"
#include "hardware/memory/dimms.h"

#define TABLE_PATH "/sys/firmware/dmi/tables/DMI"
#define TABLE_MAX_BYTES (1 << 20)

static unsigned socket_count(const struct topology *topology)
{
	cpu_set_t sockets;

	CPU_ZERO(&sockets);
	array_each(cpu, &topology->cpus)
		CPU_SET(cpu->socket, &sockets);
	return CPU_COUNT(&sockets);
}

static int read_dimms(struct dimms *dimms, const struct topology *topology, struct error *err)
{
	if (machine_is_virtual())
		return error_set(err, ENODEV, "a virtual machine's DIMMs are made up");

	char *table = alloc_zeroed(TABLE_MAX_BYTES, 1);
	ssize_t size = file_read(table, TABLE_MAX_BYTES, TABLE_PATH);
	int rc = size < 0 ? error_set(err, (int)-size, "cannot read " TABLE_PATH ": %s",
				      strerror((int)-size))
			  : dimms_parse(dimms, (const uint8_t *)table, size,
					cpu_model_find(topology->cpu_id), socket_count(topology),
					err);

	free(table);
	return rc;
}

int dimms_describe(const struct topology *topology, struct writer *writer, struct error *err)
{
	struct dimms dimms = { 0 };
	int rc = read_dimms(&dimms, topology, err);

	if (rc < 0) {
		error_remedy(err,
			     rc == -EACCES
				     ? "run as root"
				     : "multiply the channels in use by their MT/s and 8 bytes");
		return rc;
	}
	writer_put(writer,
		   &(struct record){ .type = RECORD_DIMMS,
				     .time_ns = clock_now_ns(),
				     .dimms = { dimms.count, dimms.channels,
						dimms.megatransfers_per_s, dimms.bytes_per_s } });
	return 0;
}
