#include "collect/kernel/counters.h"

#include "base/file.h"

static bool add_counter(struct counters *counters, const char *pmu, const char *name)
{
	char text[64];
	long type;

	if (file_read_number(&type, "%s/type", pmu) < 0 ||
	    file_read(text, sizeof(text), "%s/events/%s", pmu, name) < 0 || !strchr(text, '='))
		return false;

	struct perf_event_attr attr =
		perf_event_describe(type, strtoull(strchr(text, '=') + 1, NULL, 0));

	/* These count in every mode, and refuse to be told otherwise. */
	attr.exclude_kernel = attr.exclude_hv = attr.disabled = 0;
	*array_push(&counters->attrs) = attr;
	return true;
}

void counters_find(struct counters *counters, const char *pmu, struct perf_event_attr trigger,
		   bool virtual_machine)
{
	*counters = (struct counters){ 0 };
	trigger.sample_type |= PERF_SAMPLE_READ;
	trigger.read_format = PERF_FORMAT_GROUP;
	*array_push(&counters->attrs) = trigger;

	counters->has_smis = !virtual_machine && add_counter(counters, pmu, "smi");
	counters->has_cycles =
		add_counter(counters, pmu, "aperf") && add_counter(counters, pmu, "mperf");
	if (!counters->has_smis && !counters->has_cycles)
		array_free(&counters->attrs);
}

struct reading counters_read(const struct counters *counters, const struct kernel_sample *sample)
{
	/* How many there are, the trigger's count, then the others'. */
	const uint64_t *value = (const uint64_t *)sample->rest + 2;
	struct reading reading = { .time_ns = sample->time_ns };

	if (counters->has_smis)
		reading.smis = *value++;
	if (counters->has_cycles) {
		reading.actual_cycles = value[0];
		reading.nominal_cycles = value[1];
	}
	return reading;
}

static uint64_t speed_permille(const struct reading *from, const struct reading *to)
{
	double nominal = to->nominal_cycles - from->nominal_cycles;

	return nominal > 0 ? 1000.0 * (to->actual_cycles - from->actual_cycles) / nominal : 0;
}

void counters_around(const struct thread_history *thread, struct time_span span,
		     struct kernel_view_record *view)
{
	const struct reading *first = thread->readings.items, *before = NULL, *after = NULL;

	for (size_t i = thread->readings.count; i > 0 && !before; i--) {
		if (first[i - 1].time_ns >= span.end_ns)
			after = &first[i - 1];
		else if (first[i - 1].time_ns <= span.start_ns)
			before = &first[i - 1];
	}
	if (!before || !after)
		return;
	view->window_ns = after->time_ns - before->time_ns;
	view->smis = after->smis - before->smis;
	view->speed_permille = speed_permille(before, after);
	view->usual_speed_permille = speed_permille(first, first + thread->readings.count - 1);
}
