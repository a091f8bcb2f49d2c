#include "collect/sampler/sides.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/hash.h"
#include "collect/perf/decode.h"
#include "collect/pmu/resolve.h"

/* An event with a period of its own is limited only by the kernel. */
#define UNPACED_PER_S 100000
#define PRECISE_WITHOUT_SKID 2

void sides_init(struct sides *sides, struct collection *collection, const struct plan *plan)
{
	*sides = (struct sides){ .collection = collection, .plan = plan };
	pthread_mutex_init(&sides->lock, NULL);
}

void sides_free(struct sides *sides)
{
	table_free(&sides->ids);
	table_free(&sides->labels);
	arena_free(&sides->names);
	pthread_mutex_destroy(&sides->lock);
}

static bool is_ibs(const struct pmu *pmu)
{
	return strncmp(pmu->name, "ibs_", strlen("ibs_")) == 0;
}

/* The kernel raises these itself, on the very instruction. */
static bool is_synchronous(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && attr->config != PERF_COUNT_SW_CPU_CLOCK &&
		attr->config != PERF_COUNT_SW_TASK_CLOCK);
}

static struct perf_event_attr describe(const struct sides *sides,
				       const struct event_instance *instance,
				       enum sampled_purpose purpose)
{
	const struct perf_event_attr *code = &instance->attr;
	struct perf_event_attr attr = perf_event_describe(code->type, code->config);

	if (purpose == SAMPLED_ON_REQUEST)
		plan_ask_for_stacks(sides->plan, &attr, DEEP_STACK_BYTES);
	else if (purpose)
		perf_ask_for_leaves(&attr);
	attr.config1 = code->config1;
	attr.config2 = code->config2;
	attr.precise_ip = code->precise_ip;
	attr.sample_period = code->sample_period;
	attr.freq = purpose && (code->freq || !code->sample_period);
	attr.exclude_user = code->exclude_user;
	attr.exclude_kernel = code->exclude_kernel || !sides->plan->kernel;
	/* AMD's sampler has no filters, and refuses to be asked for one. */
	if (is_ibs(&instance->pmu))
		attr.exclude_kernel = attr.exclude_hv = attr.precise_ip = 0;
	return attr;
}

struct perf_event_attr *side_add(struct sides *sides, struct side_group *group,
				 const struct event_instance *instance, const char *name,
				 enum sampled_purpose purpose)
{
	size_t index = group->extra.count++;
	struct perf_event_attr *attr = &group->extra.attrs[index];

	*attr = describe(sides, instance, purpose);
	group->extra.cpus = instance->pmu.cpus;
	group->about[index] = (struct sampled_event_record){
		.name = arena_string(&sides->names, name),
		.purpose = purpose,
		.precise = is_ibs(&instance->pmu) || is_synchronous(attr),
		.samples_per_s = attr->freq ? attr->sample_freq : UNPACED_PER_S,
		.sample_cost_ns = purpose == SAMPLED_ON_REQUEST ? sides->plan->sample_cost_ns
								: sides->plan->leaf_cost_ns,
	};
	return attr;
}

/* An event keeps its id when it is opened again, or on another type of core. */
static uint64_t id_of(struct sides *sides, const struct side_group *group, size_t index)
{
	const struct sampled_event_record *about = &group->about[index];
	uint64_t key[] = { about->purpose, hash_bytes(about->name, strlen(about->name)),
			   about->purpose == SAMPLED_FOR_FIGURES ? (uintptr_t)group : 0 };
	uint64_t *id = table_get(&sides->ids, key, sizeof(key), sizeof(*id));

	return *id = *id ?: table_count(&sides->ids);
}

static void introduce(struct sides *sides, const struct side_group *group, size_t index)
{
	const struct perf_extra *extra = &group->extra;
	struct record record = { .type = RECORD_SAMPLED_EVENT,
				 .time_ns = clock_now_ns(),
				 .sampled_event = group->about[index] };
	struct sampled_event_record *about = &record.sampled_event;

	about->id = id_of(sides, group, index);
	about->leader = about->purpose == SAMPLED_FOR_FIGURES ? id_of(sides, group, 0) : 0;
	about->precise |= extra->attrs[index].precise_ip >= PRECISE_WITHOUT_SKID;
	about->samples_per_s = about->samples_per_s ?: extra->attrs[index].sample_freq;
	writer_put(sides->collection->writer, &record);

	pthread_mutex_lock(&sides->lock);
	for (size_t i = index; i < extra->fds.count; i += extra->count) {
		uint64_t id = 0;

		ioctl(extra->fds.items[i], PERF_EVENT_IOC_ID, &id);
		*(struct side_label *)table_get(&sides->labels, &id, sizeof(id),
						sizeof(struct side_label)) =
			(struct side_label){ about->id, about->name, about->purpose,
					     group->has_addresses };
	}
	pthread_mutex_unlock(&sides->lock);
}

int side_open(struct sides *sides, struct side_group *group, unsigned hz, bool enabled,
	      struct error *err)
{
	struct perf_extra *extra = &group->extra;

	perf_extra_close(extra);
	for (size_t i = 0; i < extra->count; i++) {
		struct perf_event_attr *attr = &extra->attrs[i];

		if (attr->freq && !group->about[i].samples_per_s)
			attr->sample_freq = hz;
		/* Once asked to put the period in each sample, the kernel ignores it for these. */
		if (!attr->freq && attr->sample_period > 1 && is_synchronous(attr)) {
			error_set(err, EDOM,
				  "a software event or a tracepoint takes no period but 1");
			error_remedy(err, "give it a rate instead, as in /freq=100/");
			return -EDOM;
		}
	}

	int result = perf_extra_open(extra, sides->watch, enabled && sides->before_exec, err);
	if (result < 0)
		return result;
	/* First, or the worker would take its samples for the main event's. */
	for (size_t i = 0; i < extra->count; i++)
		if (group->about[i].purpose)
			introduce(sides, group, i);
	if (enabled && !sides->before_exec)
		perf_extra_enable(extra, true);
	return 0;
}

int side_open_precisely(struct sides *sides, struct side_group *group, unsigned least,
			struct error *err)
{
	struct perf_event_attr *attr = &group->extra.attrs[group->extra.count - 1];

	for (;; attr->precise_ip--) {
		int result = side_open(sides, group, sides->hz, true, err);

		if (attr->precise_ip <= least || (result != -EOPNOTSUPP && result != -EINVAL))
			return result;
	}
}

bool sides_find(struct sides *sides, uint64_t event_id, struct side_label *label)
{
	pthread_mutex_lock(&sides->lock);

	const struct side_label *found = table_find(&sides->labels, &event_id, sizeof(event_id));

	if (found)
		*label = *found;
	pthread_mutex_unlock(&sides->lock);
	return found;
}

bool side_resolve(struct event_instance *instance, struct catalog *catalog, const char *name)
{
	struct event_spec spec = { 0 };
	struct error ignored;
	bool found = resolve_name(&spec, name, catalog, &ignored) == 0 && spec.instances.count;

	if (found)
		*instance = spec.instances.items[0];
	array_free(&spec.instances);
	return found;
}
