#include "present/json_parts.h"
#include "verdict/phases.h"

void json_put_throughput(json_t *object, const struct throughput *figures)
{
	put_figure(object, "rx_pps", figures->rx_pps);
	put_figure(object, "lost_pps", figures->lost_pps);
	put_figure(object, "calls_per_s", figures->calls_per_s);
	put_figure(object, "slow_calls_per_s", figures->slow_calls_per_s);
	put_figure(object, "cpus", figures->cpus);
	put_figure(object, "ipc", figures->ipc);
}

static void put_phase(json_t *object, const struct judged_phase *judged)
{
	put_figure(object, "from_s", seconds(judged->phase.from_ns));
	put_figure(object, "to_s", seconds(judged->phase.to_ns));
	put_text(object, "label", judged->phase.label);
	json_put_verdict(object, &judged->verdict);
	json_put_throughput(object, &judged->figures);
}

void json_put_phases(json_t *root, const struct verdict *verdict)
{
	json_t *list = verdict->phases.count ? put_array(root, "phases") : NULL;

	array_each(judged, &verdict->phases)
		put_phase(push_object(list), judged);
}
