#include "collect/nic/tally.h"

#include "base/hash.h"
#include "recording/nic_names.h"

void nic_tally_name(struct nic_tally *tally, const struct nic_driver *driver,
		    const char *const *names, size_t count, uint64_t now_ns)
{
	/* A layout is numbered by its names, so that one which comes back is not stored again. */
	uint64_t mix[2] = { 0 };

	for (size_t i = 0; i < count; i++) {
		mix[1] = hash_bytes(names[i], strlen(names[i]));
		mix[0] = hash_bytes(mix, sizeof(mix));
	}
	if (tally->layout == mix[0] && tally->counters.count == count)
		return;
	tally->layout = mix[0];
	tally->read_ns = 0;
	tally->counters.count = 0;
	for (size_t i = 0; i < count; i++)
		array_push(&tally->counters)->meaning = nic_counter_find(driver, names[i], NULL);
	nic_names_put(tally->writer, now_ns,
		      (struct nic_names_record){
			      .nic = tally->nic, .pid = tally->pid, .layout = tally->layout },
		      names, count);
}

void nic_tally_put(struct nic_tally *tally, const uint64_t *values, uint64_t flags, uint64_t now_ns)
{
	size_t count = tally->counters.count;
	uint64_t *growth = alloc_zeroed(count + 1, sizeof(*growth));
	struct record record = {
		.type = RECORD_NIC_COUNTS,
		.time_ns = now_ns,
		.span_ns = now_ns - tally->read_ns,
		.nic_counts = { tally->nic, tally->pid, tally->layout, flags, { growth, count } },
	};

	for (size_t i = 0; i < count; i++) {
		struct tally_counter *counter = &tally->counters.items[i];

		if (!nic_counter_growth(counter->meaning, counter->value, values[i], &growth[i])) {
			record.nic_counts.flags = NIC_COUNTS_RESET;
			record.nic_counts.values.count = 0;
		}
		counter->value = values[i];
	}
	if (tally->read_ns && now_ns > tally->read_ns)
		writer_put(tally->writer, &record);
	tally->read_ns = now_ns;
	free(growth);
}

bool nic_tally_port_moved(const struct nic_tally *tally, const uint64_t *values)
{
	bool has_port = false;

	for (size_t i = 0; i < tally->counters.count; i++) {
		const struct tally_counter *counter = &tally->counters.items[i];
		const struct nic_counter *meaning = counter->meaning;

		if (!meaning ||
		    (meaning->quantity != NIC_OFFERED && meaning->quantity != NIC_TX_WIRE_BYTES))
			continue;
		if (values[i] != counter->value)
			return true;
		has_port = true;
	}
	return !has_port;
}

void nic_tally_free(struct nic_tally *tally)
{
	array_free(&tally->counters);
}
