#include "analyze/sampled/sharing.h"

#include "base/hash.h"

/* Past this, only a contended line is worth remembering. */
#define MOST_QUIET_LINES 200000

static void count_access(struct access_counts *counts, const struct event_sample_record *sample)
{
	bool hitm = sample->access & ACCESS_HITM;

	counts->loads += (sample->access & ACCESS_LOAD) != 0;
	counts->stores += (sample->access & ACCESS_STORE) != 0;
	counts->hitm += hitm;
	counts->hitm_cycles += hitm ? sample->latency_cycles : 0;
}

void sharing_add(struct sharing *sharing, const struct event_sample_record *sample,
		 const struct thread *thread, const struct function *function)
{
	unsigned offset = sample->address % CACHE_LINE_BYTES;
	uint64_t line_key[] = { thread->pid, sample->address - offset };
	struct cache_line *line = table_find(&sharing->lines, line_key, sizeof(line_key));

	count_access(&sharing->counts, sample);
	if (!line && table_count(&sharing->lines) >= MOST_QUIET_LINES &&
	    !(sample->access & ACCESS_HITM))
		return;
	if (!line) {
		line = table_get(&sharing->lines, line_key, sizeof(line_key), sizeof(*line));
		*line = (struct cache_line){ .address = line_key[1], .variable = "" };
	}
	if (!*line->variable && *sample->variable)
		line->variable = arena_string(&sharing->names, sample->variable);

	/* Loads and stores are in different profiles, each with its own functions. */
	uint64_t key[] = { sample->address, thread->tid,
			   hash_bytes(function->name, strlen(function->name)) };
	struct line_access *access =
		table_get(&sharing->accesses, key, sizeof(key), sizeof(*access));

	if (!access->thread) {
		*access = (struct line_access){ offset, thread, .function = function };
		*array_push(&line->accesses) = access;
	}
	count_access(&access->counts, sample);
	count_access(&line->counts, sample);
}

static int by_offset(const void *left, const void *right)
{
	const struct line_access *a = *(struct line_access *const *)left,
				 *b = *(struct line_access *const *)right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(a->thread->tid, b->thread->tid) ?: COMPARE(b->counts.hitm, a->counts.hitm);
}

static int most_contended_first(const void *left, const void *right)
{
	const struct cache_line *a = *(struct cache_line *const *)left,
				*b = *(struct cache_line *const *)right;

	return COMPARE(b->counts.hitm, a->counts.hitm) ?: COMPARE(a->address, b->address);
}

struct place_use {
	const struct thread *thread;
	bool shared, written;
	uint64_t hitm;
};

/*
 * Sharing is true if most of the contended loads are of bytes that several threads use. Bytes that
 * they were only seen to read, in a line that is written elsewhere, are shared falsely.
 */
static void classify(struct cache_line *line)
{
	struct place_use places[CACHE_LINE_BYTES] = { 0 };
	struct table threads = { 0 };
	uint64_t truly_shared = 0;

	array_each(entry, &line->accesses) {
		const struct line_access *access = *entry;
		struct place_use *place = &places[access->offset];

		place->shared |= place->thread && place->thread != access->thread;
		place->written |= access->counts.stores > 0;
		place->thread = access->thread;
		place->hitm += access->counts.hitm;
		table_get(&threads, &access->thread->tid, sizeof(access->thread->tid), 0);
	}
	for (size_t i = 0; i < LENGTH(places); i++)
		if (places[i].shared && (places[i].written || !line->counts.stores))
			truly_shared += places[i].hitm;
	line->thread_count = table_count(&threads);
	if (line->thread_count > 1)
		line->kind = 2 * truly_shared > line->counts.hitm ? SHARING_TRUE : SHARING_FALSE;
	table_free(&threads);
}

void sharing_finish(struct sharing *sharing)
{
	table_each(struct cache_line, line, &sharing->lines) {
		if (!line->counts.hitm)
			continue;
		array_sort(&line->accesses, by_offset);
		classify(line);
		*array_push(&sharing->contended) = line;
	}
	array_sort(&sharing->contended, most_contended_first);
}

void sharing_free(struct sharing *sharing)
{
	table_each(struct cache_line, line, &sharing->lines)
		array_free(&line->accesses);
	array_free(&sharing->contended);
	table_free(&sharing->lines);
	table_free(&sharing->accesses);
	arena_free(&sharing->names);
}

const char *sharing_kind_name(enum sharing_kind kind)
{
	static const char *const names[] = { "unknown", "false", "true" };

	return names[kind];
}
