/* The JSON report's squeeze section. */
#include "analyze/squeeze.h"
#include "present/json_parts.h"

static void put_lane(json_t *object, const char *place_key, const struct squeezed *lane)
{
	put_count(object, place_key, lane->said.place);
	put_text(object, "experiment", squeeze_experiment_name(lane->said.experiment));
	put_text(object, "outcome", squeeze_outcome_name(lane->outcome));
	put_count(object, "trials", lane->trials);
	put_count(object, "useful_trials", lane->useful_trials);
	put_figure(object, "rx_pps", lane->pps);
	put_figure(object, "spin_ns", lane->spin_ns);
	put_figure(object, "delay_ns", lane->delay_ns);
	put_figure(object, "ns_per_packet", lane->ns_per_packet);
	json_put_bounds(object, "capacity_pps", lane->capacity_pps);
	json_put_bounds(object, "load_pct", lane->load_pct);
	json_put_bounds(object, "following", lane->following);
}

void json_put_squeeze(json_t *root, const struct report *report)
{
	if (!report->squeeze)
		return;

	const struct squeeze_record *said = &report->squeeze->said;
	json_t *object = put_object(root, "squeeze");

	put_known_text(object, "nic", said->nic);
	put_count(object, "budget_ns", said->budget_ns);
	put_count(object, "most_packets", said->most_packets);
	put_known_count(object, "ring_packets", said->ring_packets);
	put_flag(object, "sees_drops", said->flags & SQUEEZE_SEES_DROPS);
	if (said->flags & SQUEEZE_DROPS_STEADILY)
		put_figure(object, "lost_pps", said->lost_pps);
	if (said->flags & (SQUEEZE_STOPPED_BY_DROP | SQUEEZE_STOPPED_BLIND))
		put_text(object, "stopped",
			 said->flags & SQUEEZE_STOPPED_BY_DROP ? "drop" : "drops-unreadable");

	json_t *lanes = put_array(object, said->pid ? "threads" : "cpus");
	table_each(struct squeezed, lane, &report->squeeze->lanes)
		put_lane(push_object(lanes), said->pid ? "tid" : "cpu", lane);
}
