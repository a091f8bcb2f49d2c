#include "collect/perf/decode.h"

#include <asm/perf_regs.h>
#include <sys/sysmacros.h>

#if defined(__x86_64__)
#define IP_REGISTER PERF_REG_X86_IP
#else
#define IP_REGISTER PERF_REG_ARM64_PC
#endif

const struct perf_origin *perf_origin(const struct perf_event_header *record)
{
	if (record->type == PERF_RECORD_SAMPLE)
		return (const void *)(record + 1);
	return (const void *)((const char *)record + record->size - sizeof(struct perf_origin));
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

	/* A whole record ends with how much was filled; in a cut one, all that is left was. */
	uint64_t reserved_bytes = *word++;
	size_t left_bytes = (end - word) * sizeof(*word);

	sample.stack = word;
	sample.stack_bytes = left_bytes > reserved_bytes ? end[-1] & ~UINT64_C(7) : left_bytes;
	return sample;
}

size_t perf_stack_sample_bytes(const struct perf_event_header *record, size_t register_count)
{
	if (record->size <= sizeof(struct perf_leaf_sample))
		return record->size;

	struct perf_stack_sample sample = perf_stack_sample(record, register_count);

	return (const char *)sample.stack - (const char *)record + sample.stack_bytes;
}
