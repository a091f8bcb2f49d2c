#include "collect/perf/decode.h"

#include <asm/perf_regs.h>
#include <sys/sysmacros.h>

#if defined(__x86_64__)
#define IP_REGISTER PERF_REG_X86_IP
#else
#define IP_REGISTER PERF_REG_ARM64_PC
#endif

size_t perf_origin_offset(const struct perf_event_header *record)
{
	return record->type == PERF_RECORD_SAMPLE ? sizeof(*record)
						  : record->size - sizeof(struct perf_origin);
}

const struct perf_origin *perf_origin(const struct perf_event_header *record)
{
	return (const void *)((const char *)record + perf_origin_offset(record));
}

struct mapping perf_mapping(const struct perf_mmap2 *mmap)
{
	return (struct mapping){
		.start = mmap->start,
		.end = mmap->start + mmap->length,
		.offset = mmap->file_offset,
		.device = makedev(mmap->major, mmap->minor),
		.inode = mmap->inode,
		.protection = mmap->protection,
		.path = mmap->path,
	};
}

void perf_ask_for_leaves(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_START_FIELDS | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC |
			     PERF_SAMPLE_REGS_INTR;
	attr->sample_regs_intr = UINT64_C(1) << IP_REGISTER;
}

struct perf_stack_sample perf_stack_sample(const struct perf_event_header *record,
					   size_t register_count)
{
	const uint64_t *word = (const void *)((const struct perf_sample_start *)record + 1);
	const uint64_t *end = (const void *)((const char *)record + record->size);
	struct perf_stack_sample sample = { 0 };

	sample.callchain_length = *word++;
	sample.callchain = word;
	word += sample.callchain_length;

	sample.abi = *word++;
	if (sample.abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample.registers = word;
		word += register_count;
	}

	sample.stack = ++word; /* past the size that was reserved */
	sample.stack_bytes = (end - word) * sizeof(*word);
	return sample;
}

struct perf_stack_layout perf_stack_layout(const struct perf_ring *ring, uint64_t position,
					   size_t register_count)
{
	const size_t word = sizeof(uint64_t);
	const struct perf_event_header *record = perf_ring_at(ring, position);
	struct perf_stack_layout layout = { .stack_offset = record->size };
	size_t at = sizeof(struct perf_sample_start);

	if (record->size <= sizeof(struct perf_leaf_sample))
		return layout;
	at += word * (1 + perf_ring_word(ring, position + at));
	layout.registers_offset = at + word;
	at += word * (1 + (perf_ring_word(ring, position + at) ? register_count : 0));
	layout.stack_offset = at + word;
	/* If any stack was reserved, the record ends with how much was filled. */
	if (perf_ring_word(ring, position + at))
		layout.filled_bytes = perf_ring_word(ring, position + record->size - word) & -word;
	return layout;
}
