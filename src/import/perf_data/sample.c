#include "import/perf_data/sample.h"

#define WORD_BYTES sizeof(uint64_t)
#define BRANCH_BYTES (3 * WORD_BYTES)
#define BRANCH_HAS_COUNTERS (1 << 19) /* since Linux 6.8 */

static size_t count_bits(uint64_t bits)
{
	return __builtin_popcountll(bits);
}

static uint64_t take_if(struct bytes *from, uint64_t asked)
{
	return asked ? bytes_u64(from) : 0;
}

/* perf sees to it that the id is in the same place for every event. */
static struct perf_event *event_of_sample(const struct perf_file *file, struct bytes body)
{
	uint64_t fields = file->events.items[0]->attr.sample_type;
	uint64_t before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;

	return perf_file_event(file, bytes_u64_at(body, fields & PERF_SAMPLE_IDENTIFIER
								? 0
								: count_bits(fields & before_id)));
}

static void take_counts(struct perf_sample *sample, struct bytes *from, uint64_t format)
{
	size_t times = count_bits(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	uint64_t count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = bytes_u64(from);
		bytes_take(from, times, WORD_BYTES);
		times = 0;
	}
	sample->id_word = 1 + times;
	sample->count_words = 1 + times + count_bits(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	sample->counts = bytes_take(from, count, sample->count_words * WORD_BYTES);
	if (!(format & PERF_FORMAT_ID))
		sample->counts.left = 0;
}

static void take_stacks(struct perf_sample *sample, struct bytes *from)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	uint64_t fields = attr->sample_type, count = take_if(from, fields & PERF_SAMPLE_CALLCHAIN);

	sample->callchain = bytes_take(from, count, WORD_BYTES);
	count = fields & PERF_SAMPLE_RAW ? bytes_u32(from) : 0;
	bytes_take(from, count, 1);
	if (fields & PERF_SAMPLE_BRANCH_STACK) {
		count = bytes_u64(from);
		take_if(from, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
		sample->branches = bytes_take(from, count, BRANCH_BYTES);
		if (attr->branch_sample_type & BRANCH_HAS_COUNTERS)
			bytes_take(from, count, WORD_BYTES);
	}
	sample->abi = take_if(from, fields & PERF_SAMPLE_REGS_USER);
	sample->registers =
		bytes_take(from, sample->abi ? count_bits(attr->sample_regs_user) : 0, WORD_BYTES);
	count = take_if(from, fields & PERF_SAMPLE_STACK_USER);
	sample->stack = bytes_take(from, count, 1);
	count = take_if(from, count);
	from->overrun |= count > sample->stack.left;
	sample->stack.left = count;
}

bool perf_sample_parse(struct perf_sample *sample, const struct perf_file *file,
		       struct perf_record record)
{
	struct bytes *from = &record.body;

	*sample = (struct perf_sample){
		.event = file->events.count ? event_of_sample(file, *from) : NULL,
		.mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK,
	};
	if (!sample->event)
		return false;

	const struct perf_event_attr *attr = &sample->event->attr;
	uint64_t fields = attr->sample_type;

	take_if(from, fields & PERF_SAMPLE_IDENTIFIER);
	sample->ip = take_if(from, fields & PERF_SAMPLE_IP);
	if (fields & PERF_SAMPLE_TID) {
		sample->pid = bytes_u32(from);
		sample->tid = bytes_u32(from);
	}
	sample->time_ns = take_if(from, fields & PERF_SAMPLE_TIME);
	bytes_take(from,
		   count_bits(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)),
		   WORD_BYTES);
	sample->cpu = fields & PERF_SAMPLE_CPU ? (uint32_t)bytes_u64(from) : SAMPLE_CPU_UNKNOWN;
	sample->period = fields & PERF_SAMPLE_PERIOD ? bytes_u64(from)
			 : attr->freq		     ? 0
						     : attr->sample_period;
	if (fields & PERF_SAMPLE_READ)
		take_counts(sample, from, attr->read_format);
	take_stacks(sample, from);
	return !from->overrun;
}

uint64_t perf_record_time(const struct perf_file *file, struct perf_record record)
{
	const struct perf_event *event = file->events.count ? file->events.items[0] : NULL;
	size_t words = record.body.left / WORD_BYTES;

	if (event && event->attr.sample_type & PERF_SAMPLE_IDENTIFIER)
		event = perf_file_event(file, bytes_u64_at(record.body, words - 1));
	if (!event || !event->attr.sample_id_all || !(event->attr.sample_type & PERF_SAMPLE_TIME))
		return 0;

	uint64_t after_time =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	return bytes_u64_at(record.body,
			    words - 1 - count_bits(event->attr.sample_type & after_time));
}
