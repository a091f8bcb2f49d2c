/*
 * The bound on the disk, in eighths: the file may have two, and its replacement as many while it is
 * written. Saves have the other four, of which the last is left for those that a signal asks for.
 * A save holds at most one eighth, and that is what the file is trimmed to.
 */
#include "live/keep/keeper.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "collect/collector.h"
#include "live/keep/copy.h"

#define SEGMENTS_IN_DURATION 4
#define SEGMENTS_IN_EIGHTH 8
#define AFTERMATH_NS (900 * NS_PER_MS)
/* A function's first calls are held back until there are enough to judge them by. */
#define FIRST_CALLS_LATE_NS NS_PER_S

enum asker {
	BY_SIGNAL,
	BY_TRIGGER,
	ASKERS
};

/* A save that is waiting for the moments after its trigger, or for its turn. */
struct wish {
	struct copy_order order; /* its trigger's kind is NULL if there is none */
	uint64_t due_ns;
};

struct save {
	char *path;
	uint64_t bytes;
};

struct keeper {
	struct keep_options options;
	struct output *output;
	char *stem;
	uint64_t eighth_bytes;
	uint64_t bytes;	       /* of the file */
	uint64_t kept_from_ns; /* 0 until it has been trimmed */

	/* What is kept goes by the records' times, so that none is dropped while no more come. */
	struct host_clocks clocks;
	uint64_t first_ns, newest_ns;
	uint64_t looked_ns, trimmed_ns; /* the newest at the last step, and at the last trim */
	uint64_t now_ns;		/* only waiting goes by this */

	struct triggers triggers;
	struct wish wishes[ASKERS];
	uint64_t quiet_until_ns; /* for triggers */
	ARRAY(struct save) saves;
	struct copy *copy; /* under way, or NULL */
	bool told_short, told_unsaved;

	int rc;
	struct error err;
};

static sigset_t own_signal(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, KEEPER_SIGNAL);
	return signals;
}

static uint64_t a_duration_before(const struct keeper *keeper, uint64_t time_ns)
{
	return time_ns - MIN(time_ns, keeper->options.duration_ns);
}

static uint64_t margin_bytes(const struct keeper *keeper)
{
	return excerpt_margin_bytes(&keeper->clocks);
}

static void start_copy(struct keeper *keeper, struct copy_order order)
{
	order.request.from_ns = MAX(order.request.from_ns, keeper->kept_from_ns);
	order.request.source_bytes = (off_t)keeper->bytes;
	order.request.clocks = keeper->clocks;
	keeper->copy = copy_start(keeper->output, &order);
}

/* Where the save would start of a trigger that is noticed now. */
static uint64_t needed_from_ns(const struct keeper *keeper)
{
	uint64_t from_ns = a_duration_before(keeper, keeper->looked_ns);

	return from_ns - MIN(from_ns, keeper->options.call_ns ? FIRST_CALLS_LATE_NS : 0);
}

static void start_trim(struct keeper *keeper, uint64_t from_ns, uint64_t most_bytes)
{
	for (enum asker asker = 0; asker < ASKERS; asker++)
		if (keeper->wishes[asker].order.trigger.kind)
			from_ns = MIN(from_ns, keeper->wishes[asker].order.request.from_ns);
	keeper->trimmed_ns = keeper->newest_ns;
	start_copy(keeper, (struct copy_order){
				   .request = { .from_ns = from_ns, .most_bytes = most_bytes } });
}

/* A save that has been removed, or moved away, no longer counts. */
static uint64_t saved_bytes(struct keeper *keeper)
{
	uint64_t bytes = 0;
	size_t kept = 0;

	array_each(save, &keeper->saves) {
		if (access(save->path, F_OK) < 0 && errno == ENOENT) {
			free(save->path);
			continue;
		}
		bytes += save->bytes;
		keeper->saves.items[kept++] = *save;
	}
	keeper->saves.count = kept;
	return bytes;
}

static void start_save(struct keeper *keeper, enum asker asker)
{
	struct copy_order order = keeper->wishes[asker].order;
	uint64_t share_bytes = (asker == BY_SIGNAL ? 4 : 3) * keeper->eighth_bytes;

	order.request.most_bytes =
		keeper->eighth_bytes - MIN(keeper->eighth_bytes, margin_bytes(keeper));
	order.room_bytes = share_bytes - MIN(share_bytes, saved_bytes(keeper));
	order.request.end_ns = keeper->newest_ns - MIN(keeper->newest_ns, COLLECTOR_LAG_NS);
	start_copy(keeper, order);
	keeper->wishes[asker] = (struct wish){ 0 };
	if (asker == BY_TRIGGER)
		keeper->quiet_until_ns = keeper->now_ns + keeper->options.duration_ns / 2;
}

static int replace_file(struct keeper *keeper, struct copy *copy, struct error *err)
{
	struct output *output = keeper->output;
	bool was_moved = !output_is_in_place(output);
	int rc = excerpt_catch_up(&copy->excerpt, output->fd, copy->part.fd, (off_t)keeper->bytes,
				  err);

	/* Whatever has our name now may be another recording. */
	rc = rc
		     ?: was_moved ? output_rename_new(&copy->part, keeper->stem, err)
				  : output_rename(&copy->part, output->path, err);
	if (rc < 0)
		return rc;
	if (was_moved)
		keeper->options.tell("%s was moved or removed; recording goes on in %s",
				     output->path, copy->part.path);
	output_free(output);
	*output = copy->part;
	copy->part = (struct output){ .fd = -1 };
	keeper->bytes = lseek(output->fd, 0, SEEK_CUR);
	keeper->kept_from_ns = copy->excerpt.from_ns;
	return 0;
}

static int name_save(struct keeper *keeper, struct copy *copy, struct error *err)
{
	char *date = output_date();
	char *stem = alloc_printf("%s-%s-%s", keeper->stem, copy->order.trigger.kind, date);
	int rc = output_rename_new(&copy->part, stem, err);

	free(date);
	free(stem);
	if (rc < 0)
		return rc;
	keeper->options.tell("saved %s, because %s", copy->part.path, copy->order.trigger.detail);
	*array_push(&keeper->saves) =
		(struct save){ copy->part.path, copy->excerpt.bytes + margin_bytes(keeper) };
	copy->part.path = NULL;
	return 0;
}

/* A save that fails does not end the recording, and a storm of them is told of once. */
static void settle_save(struct keeper *keeper, struct copy *copy)
{
	const struct trigger *trigger = &copy->order.trigger;
	struct error why;
	bool failed = copy_wait(copy, &why) < 0 || name_save(keeper, copy, &why) < 0;

	if (failed && (!keeper->told_unsaved || strcmp(trigger->kind, TRIGGER_SIGNAL) == 0))
		keeper->options.tell("%s, but nothing was saved: %s%s%s", trigger->detail,
				     why.message, *why.remedy ? "; " : "", why.remedy);
	keeper->told_unsaved = failed;
}

/* Waits for the copy under way, if there is one. */
static int settle_copy(struct keeper *keeper, struct error *err)
{
	struct copy *copy = keeper->copy;
	int rc = 0;

	if (!copy)
		return 0;
	if (copy->order.trigger.kind)
		settle_save(keeper, copy);
	else
		rc = copy_wait(copy, err) ?: replace_file(keeper, copy, err);
	if (copy->excerpt.from_ns > copy->order.request.from_ns && !keeper->told_short) {
		keeper->options.tell(
			"only the last %s fit in an eighth of --keep-disk; raise that, or lower -F",
			units_time(keeper->newest_ns -
				   MIN(keeper->newest_ns, copy->excerpt.from_ns))
				.text);
		keeper->told_short = true;
	}
	copy_free(copy);
	keeper->copy = NULL;
	return rc;
}

static int make_room(struct keeper *keeper, size_t size, struct error *err)
{
	uint64_t most_bytes =
		2 * keeper->eighth_bytes - MIN(2 * keeper->eighth_bytes, margin_bytes(keeper));
	int rc = keeper->bytes + size > most_bytes ? settle_copy(keeper, err) : 0;

	if (rc == 0 && keeper->bytes + size > most_bytes && size < most_bytes) {
		start_trim(keeper, needed_from_ns(keeper),
			   MIN(keeper->eighth_bytes, (most_bytes - size) / 2));
		rc = settle_copy(keeper, err);
	}
	if (rc < 0 || keeper->bytes + size <= most_bytes)
		return rc;
	error_set(err, EDQUOT,
		  "--keep-disk %s is too small: half a second of the recording took %s",
		  units_scaled(keeper->options.disk_bytes, "B").text, units_scaled(size, "B").text);
	error_remedy(err, "give it at least %s",
		     units_scaled(8.0 * SEGMENTS_IN_EIGHTH * size, "B").text);
	return -EDQUOT;
}

/* One that has to wait its turn moves on with the time, and is still well inside what is saved. */
static void wish_for(struct keeper *keeper, enum asker asker, struct trigger trigger)
{
	struct wish *wish = &keeper->wishes[asker];
	uint64_t soonest_ns = keeper->now_ns + AFTERMATH_NS;
	uint64_t due_ns = MAX(soonest_ns, asker == BY_TRIGGER ? keeper->quiet_until_ns : 0);

	if (!trigger.kind || wish->order.trigger.kind)
		return;
	wish->due_ns = due_ns;
	wish->order = (struct copy_order){
		.request.from_ns = needed_from_ns(keeper) + (due_ns - soonest_ns),
		.trigger = trigger,
		.trigger_ns = keeper->newest_ns,
	};
}

static void start_what_is_due(struct keeper *keeper)
{
	uint64_t duration_ns = keeper->options.duration_ns;
	uint64_t trim_due_ns =
		MAX(keeper->trimmed_ns, keeper->first_ns + duration_ns) + duration_ns;

	for (enum asker asker = 0; asker < ASKERS && !keeper->copy; asker++)
		if (keeper->wishes[asker].order.trigger.kind &&
		    keeper->now_ns >= keeper->wishes[asker].due_ns)
			start_save(keeper, asker);
	if (!keeper->copy &&
	    (keeper->newest_ns >= trim_due_ns || keeper->bytes > keeper->eighth_bytes * 3 / 2))
		start_trim(keeper, needed_from_ns(keeper), keeper->eighth_bytes);
}

static void note_chunks(struct keeper *keeper, const uint8_t *chunks, size_t size)
{
	struct chunk_header header;

	for (size_t at = 0; at < size; at += sizeof(header) + header.payload_bytes) {
		memcpy(&header, chunks + at, sizeof(header));

		uint64_t last_ns =
			time_shifted(header.last_ns, -keeper->clocks.ahead_ns[header.host]);

		if (header.entries && (header.kind == CHUNK_EVENTS || !keeper->first_ns))
			keeper->newest_ns = MAX(keeper->newest_ns, last_ns);
		if (keeper->options.drops || keeper->options.call_ns)
			triggers_take(&keeper->triggers, &header, chunks + at);
	}
	keeper->first_ns = keeper->first_ns ?: keeper->newest_ns;
	keeper->bytes += size;
}

static int take_chunks(void *context, const void *chunks, size_t size, struct error *err)
{
	struct keeper *keeper = context;

	keeper->rc = keeper->rc ?: make_room(keeper, size, &keeper->err) ?: chunks_write(keeper->output->fd, chunks, size, &keeper->err);
	if (keeper->rc < 0)
		*err = keeper->err;
	else
		note_chunks(keeper, chunks, size);
	return keeper->rc;
}

struct keeper *keeper_open(struct output *output, const struct keep_options *options)
{
	struct keeper *keeper = alloc_zeroed(1, sizeof(*keeper));
	sigset_t signals = own_signal();

	*keeper = (struct keeper){ .options = *options,
				   .output = output,
				   .stem = alloc_string(output->path),
				   .eighth_bytes = options->disk_bytes / 8,
				   .bytes = sizeof(struct file_header) };

	char *suffix = strrchr(keeper->stem, '.');

	if (suffix && strcmp(suffix, ".why") == 0)
		*suffix = '\0';
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return keeper;
}

void keeper_attach(struct keeper *keeper, struct writer *writer)
{
	/* Each further host's are shorter, so that the last of all of them fit together. */
	writer_limit_segments(writer, keeper->options.duration_ns / SEGMENTS_IN_DURATION,
			      keeper->eighth_bytes / SEGMENTS_IN_EIGHTH / ++keeper->clocks.count);
	writer_divert(writer, take_chunks, keeper);
}

void keeper_set_clock(struct keeper *keeper, size_t host, int64_t ahead_ns)
{
	keeper->clocks.ahead_ns[host] = ahead_ns;
}

void keeper_step(struct keeper *keeper, uint64_t now_ns)
{
	sigset_t signals = own_signal();

	if (keeper->rc == 0 && keeper->copy && keeper->copy->is_done)
		keeper->rc = settle_copy(keeper, &keeper->err);
	if (keeper->rc < 0)
		return;
	keeper->now_ns = now_ns;
	/* First, so that a trigger too new to be in this save asks for the next. */
	start_what_is_due(keeper);
	if (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		wish_for(keeper, BY_SIGNAL, (struct trigger){ TRIGGER_SIGNAL, "SIGUSR1 was sent" });
	wish_for(keeper, BY_TRIGGER, triggers_look(&keeper->triggers, &keeper->options));
	keeper->looked_ns = keeper->newest_ns;
}

int keeper_finish(struct keeper *keeper, struct error *err)
{
	keeper_step(keeper, keeper->now_ns);
	if (keeper->rc < 0)
		*err = keeper->err;

	int rc = keeper->rc ?: settle_copy(keeper, err);

	for (enum asker asker = 0; asker < ASKERS && rc == 0; asker++) {
		if (!keeper->wishes[asker].order.trigger.kind)
			continue;
		start_save(keeper, asker);
		rc = settle_copy(keeper, err);
	}
	if (rc < 0 || a_duration_before(keeper, keeper->newest_ns) <= keeper->first_ns)
		return rc;
	start_trim(keeper, a_duration_before(keeper, keeper->newest_ns), 2 * keeper->eighth_bytes);
	return settle_copy(keeper, err);
}

void keeper_close(struct keeper *keeper)
{
	if (!keeper)
		return;
	if (keeper->copy)
		copy_free(keeper->copy);
	triggers_free(&keeper->triggers);
	array_each(save, &keeper->saves)
		free(save->path);
	array_free(&keeper->saves);
	free(keeper->stem);
	free(keeper);
}
