#include "import/perf_data/order.h"

#include <sys/param.h>

/* Old files have no rounds. */
#define MOST_WAITING_BYTES (UINT64_C(512) << 20)

static int earliest_first(const void *left, const void *right)
{
	const struct perf_waiting *a = *(struct perf_waiting *const *)left,
				  *b = *(struct perf_waiting *const *)right;

	return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->number, b->number);
}

static void deliver_until(struct perf_order *order, uint64_t time_ns, uint64_t bytes_to_keep)
{
	size_t kept = 0;

	array_sort(&order->waiting, earliest_first);
	array_each(waiting, &order->waiting) {
		if ((*waiting)->time_ns > time_ns && order->bytes <= bytes_to_keep) {
			order->waiting.items[kept++] = *waiting;
			continue;
		}
		order->deliver(order->context, *waiting);
		order->bytes -= sizeof(**waiting) + (*waiting)->record.body.left;
		free(*waiting);
	}
	order->waiting.count = kept;
}

static void move_to_copy(struct perf_waiting *waiting)
{
	struct perf_sample *sample = &waiting->sample;
	const char *original = waiting->record.body.at;
	struct bytes *parts[] = { &waiting->record.body, &sample->counts,    &sample->callchain,
				  &sample->branches,	 &sample->registers, &sample->stack };

	memcpy(waiting->body, original, waiting->record.body.left);
	for (size_t i = 0; i < LENGTH(parts); i++)
		parts[i]->at = waiting->body + (parts[i]->at ? parts[i]->at - original : 0);
}

bool perf_order_add(struct perf_order *order, const struct perf_file *file,
		    struct perf_record record)
{
	struct perf_sample sample = { 0 };

	if (record.type != PERF_RECORD_SAMPLE)
		sample.time_ns = perf_record_time(file, record);
	else if (perf_sample_parse(&sample, file, record))
		/* Most of a sample is often the empty room after its copy of the stack. */
		record.body.left = sample.stack.at + sample.stack.left - record.body.at;
	else
		return false;

	size_t size = sizeof(struct perf_waiting) + record.body.left;
	struct perf_waiting *waiting = alloc_resize(NULL, 1, size);

	*waiting = (struct perf_waiting){ sample.time_ns, order->count++, record, sample };
	move_to_copy(waiting);
	*array_push(&order->waiting) = waiting;
	order->newest_ns = MAX(order->newest_ns, sample.time_ns);
	order->bytes += size;
	if (order->bytes > MOST_WAITING_BYTES)
		deliver_until(order, 0, MOST_WAITING_BYTES / 2);
	return true;
}

void perf_order_end_round(struct perf_order *order)
{
	deliver_until(order, order->settled_ns, UINT64_MAX);
	order->settled_ns = order->newest_ns;
}

void perf_order_finish(struct perf_order *order)
{
	deliver_until(order, UINT64_MAX, 0);
	array_free(&order->waiting);
}
