#include "recording/summary/incidents.h"

#include "recording/entry.h"

struct incident {
	struct incident_key key;
	ARRAY(struct record) records;
};

struct ranking {
	ARRAY(struct incident *) members;
	size_t room;
	uint64_t least_span_ns; /* that can still get a place */
};

bool incidents_take_type(uint64_t type)
{
	return type == RECORD_SLOW_CALL || type == RECORD_GAP || type == RECORD_KERNEL_VIEW ||
	       type == RECORD_KERNEL_EVENT || type == RECORD_BYSTANDER;
}

static int longest_first(const void *left, const void *right)
{
	const struct incident_key *a = &(*(struct incident *const *)left)->key;
	const struct incident_key *b = &(*(struct incident *const *)right)->key;

	return COMPARE(b->span_ns, a->span_ns)	 ?:
	       COMPARE(a->time_ns, b->time_ns) ?:
						 COMPARE(a->tid, b->tid);
}

static void drop(struct incidents *incidents, struct incident *incident)
{
	array_each(record, &incident->records)
		record_free(record);
	array_free(&incident->records);
	table_remove(&incidents->all, incident);
}

static void trim(struct incidents *incidents, struct ranking *ranking)
{
	array_sort(&ranking->members, longest_first);
	while (ranking->members.count > ranking->room) {
		struct incident *last = ranking->members.items[--ranking->members.count];

		ranking->least_span_ns = last->key.span_ns;
		drop(incidents, last);
	}
}

/* NULL if it is too short for a place. */
static struct incident *admit(struct incidents *incidents, const struct record *record,
			      struct incident_key key)
{
	bool is_gap = record->type == RECORD_GAP;
	uint64_t subject[] = { is_gap, is_gap ? 0 : record->slow_call.function };
	struct ranking *ranking =
		table_get(&incidents->rankings, subject, sizeof(subject), sizeof(*ranking));

	ranking->room = is_gap ? SUMMED_GAPS : SUMMED_SLOW_CALLS;
	if (ranking->members.count == ranking->room + ranking->room / 2)
		trim(incidents, ranking);
	if (key.span_ns < ranking->least_span_ns)
		return NULL;

	struct incident *incident =
		table_get(&incidents->all, &key, sizeof(key), sizeof(*incident));
	incident->key = key;
	return *array_push(&ranking->members) = incident;
}

static uint64_t tid_of(const struct record *record)
{
	if (record->type == RECORD_SLOW_CALL)
		return record->slow_call.tid;
	if (record->type == RECORD_GAP)
		return record->gap.tid;
	return record->type == RECORD_BYSTANDER ? record->bystander.poller_tid
						: record->kernel_view.tid;
}

void incidents_add(struct incidents *incidents, const struct record *record, thread_test *wants,
		   void *context)
{
	struct incident_key key = { tid_of(record), record->time_ns, record->span_ns };

	if (record->type == RECORD_KERNEL_VIEW) {
		incidents->view = record->kernel_view.id;
		incidents->viewed = key;
	} else if (record->type == RECORD_KERNEL_EVENT) {
		if (record->kernel_event.view != incidents->view)
			return;
		key = incidents->viewed;
	}

	struct incident *incident = table_find(&incidents->all, &key, sizeof(key));
	if (!incident && (record->type == RECORD_SLOW_CALL || record->type == RECORD_GAP) &&
	    (!wants || wants(context, key.tid)))
		incident = admit(incidents, record, key);
	if (incident)
		*array_push(&incident->records) = record_copy(record);
}

void incidents_drain(struct incidents *incidents, record_visitor *visit, void *context)
{
	table_each(struct ranking, ranking, &incidents->rankings) {
		trim(incidents, ranking);
		array_each(incident, &ranking->members) {
			if (visit)
				array_each(record, &(*incident)->records)
					visit(context, record);
			drop(incidents, *incident);
		}
		array_free(&ranking->members);
	}
	table_free(&incidents->rankings);
}
