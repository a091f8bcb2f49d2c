/* The JSON report's gaps between polls. */
#include "analyze/gaps/gaps.h"
#include "present/json_parts.h"

static void put_where(json_t *object, struct whereabouts where)
{
	put_text(object, "function", where.function);
	put_text(object, "caller", where.caller);
}

static void put_thread(json_t *object, const struct thread *thread)
{
	put_count(object, "tid", thread->tid);
	put_known_text(object, "name", thread->name);
}

void json_put_gap(json_t *object, const struct report *report, const struct gap *gap)
{
	put_count(object, "tid", gap->thread->tid);
	put_figure(object, "time_s", timeline_seconds(&report->timeline, gap->window.from_ns));
	put_count(object, "duration_ns", gap->duration_ns);
	if (gap->cpu != UINT64_MAX)
		put_count(object, "cpu", gap->cpu);
	put_rounded(object, "arrived_packets", gap->arrived_packets);
	put_rounded(object, "lost_packets", gap->lost_packets);
	put_attribution(object, &gap->why, gap->window.from_ns);
	put_where(object, gap->where);
	put_count(object, "other_pollers", gap->other_pollers);

	json_t *list = put_array(object, "bystanders");
	array_each(bystander, &gap->bystanders) {
		json_t *item = push_object(list);

		put_thread(item, bystander->thread);
		put_rounded(item, "running_ns", bystander->running_ns);
		put_where(item, bystander->where);
	}
}

static void put_port(json_t *object, const struct port_gaps *port)
{
	put_count(object, "pid", port->port->pid);
	put_count(object, "port", port->port->port);
	put_rounded(object, "rx_ring", port->ring_packets);
	if (port->ring_source)
		put_flag(object, "rx_ring_fitted", port->ring_source == RING_FITTED);
	put_rounded(object, "fill_ns", port->fill_ns);
	put_rounded(object, "needed_ring", port->needed_packets);
	put_count(object, "missed_packets", port->port->counts.stats.rx_missed);
	put_rounded(object, "lost_packets", port->explained_packets);
	if (!port->overflows.count)
		return;
	put_count(object, "advised_ring", port->advised_ring);
	put_cause_totals(object, &port->causes);
	if (port->beat.events)
		put_rounded(object, "period_ns", port->beat.period_ns);
	if (!port->suspect.thread)
		return;

	json_t *suspect = put_object(object, "suspect");
	put_thread(suspect, port->suspect.thread);
	put_count(suspect, "count", port->suspect.gaps);
	put_where(suspect, port->suspect.where);
}

void json_put_gaps(json_t *root, const struct report *report)
{
	if (!report->gaps)
		return;

	json_t *object = put_object(root, "gaps");
	json_t *list = put_array(object, "ports");
	array_each(port, &report->gaps->ports)
		put_port(push_object(list), port);
	put_cause_totals(object, &report->gaps->causes);
	list = put_array(object, "outliers");
	array_each(gap, &report->gaps->all)
		json_put_gap(push_object(list), report, gap);
}
