#include "recording/summary/cover.h"

/* If segments were taken out of the file, summaries would bring their events back. */
static bool has_every_segment(const struct chunks *chunks)
{
	uint32_t segment = 0;

	array_each(chunk, &chunks->index.chunks) {
		if (chunk->header.segment > segment + (chunk > chunks->index.chunks.items))
			return false;
		segment = chunk->header.segment;
	}
	return true;
}

static bool fits(const struct chunk_header *header, enum summary_kind kind, struct time_range range,
		 const struct summing *summing)
{
	return header->kind == CHUNK_TICKS_SUMMARY + kind && header->first_ns < header->last_ns &&
	       header->first_ns >= range.from_ns && header->last_ns <= range.to_ns &&
	       (kind != SUMMARY_OF_TICKS || summing_interval(summing, header->first_ns) ==
						    summing_interval(summing, header->last_ns - 1));
}

static int earliest_then_longest(const void *left, const void *right)
{
	const struct chunk_header *a = &(*(struct indexed_chunk *const *)left)->header;
	const struct chunk_header *b = &(*(struct indexed_chunk *const *)right)->header;

	return COMPARE(a->first_ns, b->first_ns) ?: COMPARE(b->last_ns, a->last_ns);
}

struct cover cover_choose(struct chunks *chunks, enum summary_kind kind, struct time_range range,
			  const struct summing *summing)
{
	struct cover cover = { 0 };
	uint64_t covered_ns = 0;
	size_t kept = 0;

	/* Stacks are summed over all threads. */
	if (!has_every_segment(chunks) || (kind == SUMMARY_OF_STACKS && summing->wants))
		return cover;
	array_each(chunk, &chunks->index.chunks)
		if (fits(&chunk->header, kind, range, summing))
			*array_push(&cover.summaries) = chunk;
	array_sort(&cover.summaries, earliest_then_longest);
	array_each(summary, &cover.summaries) {
		if ((*summary)->header.first_ns < covered_ns || !chunks_check(chunks, *summary))
			continue;
		covered_ns = (*summary)->header.last_ns;
		cover.summaries.items[kept++] = *summary;
	}
	cover.summaries.count = kept;
	return cover;
}

static size_t first_ending_after(const struct cover *cover, uint64_t time_ns)
{
	size_t low = 0, high = cover->summaries.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (cover->summaries.items[middle]->header.last_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool cover_meets(const struct cover *cover, struct time_range time)
{
	size_t first = first_ending_after(cover, time.from_ns);

	return first < cover->summaries.count &&
	       cover->summaries.items[first]->header.first_ns < time.to_ns;
}

bool cover_has(const struct cover *cover, const struct indexed_chunk *events,
	       struct time_range time)
{
	for (size_t i = first_ending_after(cover, time.from_ns); i < cover->summaries.count; i++) {
		const struct indexed_chunk *summary = cover->summaries.items[i];

		if (summary->header.first_ns > time.from_ns || summary < events)
			return false;
		time.from_ns = summary->header.last_ns;
		if (time.from_ns >= time.to_ns)
			return true;
	}
	return false;
}
