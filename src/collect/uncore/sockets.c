#include "collect/uncore/sockets.h"

#include <errno.h>
#include <inttypes.h>

#include "collect/memory/dimms.h"
#include "collect/uncore/frequency.h"
#include "collect/uncore/uncore.h"
#include "hardware/memory/signals.h"

struct sockets {
	struct writer *writer;
	struct uncore dram, upi;
	struct frequency frequency;
};

static int add_set(struct uncore *uncore, struct collection *collection,
		   const struct signal_set *set, struct error *err)
{
	struct uncore_event events[SIGNAL_SET_EVENTS];
	struct arena arena = { 0 };
	size_t count = 0;

	for (const struct signal_event *event = set->events; event->name; event++) {
		struct signal_meaning meaning;

		if (!event->config)
			events[count++] = (struct uncore_event){
				arena_printf(&arena, "%s/%s/", set->pmu, event->name), event->name
			};
		else if (signal_of(event->name, NULL, &meaning) == MATCH_FOUND &&
			 meaning.signal != SIGNAL_DRAM_BOTH)
			events[count++] = (struct uncore_event){
				event->name, arena_printf(&arena, "config=%#" PRIx64, event->config)
			};
	}

	int rc = uncore_add(uncore, collection, set->pmu, events, count, err);
	arena_free(&arena);
	return rc;
}

/* The fabric has a third of the counters that this takes, so the channels take turns. */
static int add_fabric(struct uncore *uncore, struct collection *collection, struct error *err)
{
	struct arena arena = { 0 };
	int rc = 0;

	for (unsigned channel = 0; channel < FABRIC_CHANNELS && rc == 0; channel++) {
		struct uncore_event events[FABRIC_CHANNEL_EVENTS];

		for (unsigned i = 0; i < LENGTH(events); i++)
			fabric_event(&arena, channel, i, &events[i].name, &events[i].terms);
		rc = uncore_add(uncore, collection, FABRIC_PMU, events, LENGTH(events), err);
	}
	arena_free(&arena);
	if (rc < 0)
		uncore_close(uncore);
	return rc;
}

/* Of all the ways that fail, the first whose PMU exists says most. */
static int open_dram(struct uncore *uncore, struct collection *collection, struct error *err)
{
	const struct cpu_model *model = cpu_model_find(collection->topology.cpu_id);
	struct error why;
	int first_rc = error_set(err, ENODEV, "the kernel offers no PMU of a memory controller");

	error_remedy(err, "record on bare metal, with a kernel that knows this CPU");
	for (const struct signal_set *set = dram_sets; set->pmu; set++) {
		int rc = signal_set_fits(set, model) ? add_set(uncore, collection, set, &why)
						     : -ENODEV;

		if (rc == 0)
			return 0;
		if (first_rc == -ENODEV && rc != -ENODEV) {
			first_rc = rc;
			*err = why;
		}
	}
	return fabric_fits(model) && first_rc == -ENODEV ? add_fabric(uncore, collection, err)
							 : first_rc;
}

static bool cores_can_count(void)
{
	pmu_list pmus = { 0 };

	pmus_find_core(&pmus);

	bool found = pmus.count;
	array_free(&pmus);
	return found;
}

static void close_sockets(void *state)
{
	struct sockets *sockets = state;

	uncore_close(&sockets->dram);
	uncore_close(&sockets->upi);
	frequency_close(&sockets->frequency);
	free(sockets);
}

static int open_sockets(void **state, struct collection *collection, struct error *err)
{
	struct sockets *sockets = alloc_zeroed(1, sizeof(*sockets));
	struct error why;

	(void)err;
	sockets->writer = collection->writer;

	int dram_rc = open_dram(&sockets->dram, collection, &why);
	if (dram_rc == 0)
		dimms_describe(&collection->topology, collection->writer, &why);
	else if (dram_rc != -ENODEV || cores_can_count())
		source_unavailable(collection, "DRAM bandwidth", 0, &why);

	/* Only Xeons with several sockets have these links, so their absence is no news. */
	int upi_rc = add_set(&sockets->upi, collection, &upi_set, &why);
	if (upi_rc < 0 && upi_rc != -ENODEV && upi_rc != dram_rc)
		source_unavailable(collection, "traffic between sockets", 0, &why);

	if (frequency_open(&sockets->frequency, collection) || dram_rc == 0 || upi_rc == 0)
		*state = sockets;
	else
		close_sockets(sockets);
	return 0;
}

static void start(void *state, uint64_t now_ns)
{
	struct sockets *sockets = state;

	uncore_start(&sockets->dram, now_ns);
	uncore_start(&sockets->upi, now_ns);
	frequency_start(&sockets->frequency, now_ns);
}

static void tick(void *state, uint64_t now_ns)
{
	struct sockets *sockets = state;

	uncore_tick(&sockets->dram, sockets->writer, now_ns);
	uncore_tick(&sockets->upi, sockets->writer, now_ns);
	frequency_tick(&sockets->frequency, sockets->writer, now_ns);
}

const struct source sockets_source = {
	.open = open_sockets,
	.start = start,
	.tick = tick,
	.close = close_sockets,
};
