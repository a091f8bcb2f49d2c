/* A perf.data's events, build ids and machine, whether they come as sections or as records. */
#include <sys/param.h>

#include "import/perf_data/file.h"
#include "symbols/object.h"

#define MOST_EVENTS 4096
#define MOST_ENTRIES (1 << 21)
#define MOST_TEXT_BYTES 256
#define BUILD_ID_FIELD_BYTES 24
#define MISC_HAS_BUILD_ID_SIZE (1 << 15)
#define UPDATE_OF_NAME 2

void perf_file_add_event(struct perf_file *file, struct bytes attr, struct bytes ids)
{
	if (file->events.count == MOST_EVENTS) {
		file->flaw = "has more events than whystall reads";
		return;
	}

	struct perf_event *event = arena_alloc(&file->memory, sizeof(*event));

	memcpy(&event->attr, attr.at, MIN(attr.left, sizeof(event->attr)));
	*array_push(&file->events) = event;
	while (ids.left && table_count(&file->event_of_id) < MOST_ENTRIES) {
		uint64_t id = bytes_u64(&ids);

		*(void **)table_get(&file->event_of_id, &id, sizeof(id), sizeof(void *)) = event;
	}
}

struct perf_event *perf_file_event(const struct perf_file *file, uint64_t id)
{
	if (file->events.count == 1)
		return file->events.items[0];

	struct perf_event **event = table_find(&file->event_of_id, &id, sizeof(id));
	return event ? *event : NULL;
}

static void add_build_id(struct perf_file *file, uint16_t misc, struct bytes entry)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	uint8_t id[BUILD_ID_FIELD_BYTES] = { 0 };

	bytes_u32(&entry); /* the pid of a guest */
	bytes_copy(&entry, id, sizeof(id));

	const char *path = bytes_string(entry);
	size_t size = misc & MISC_HAS_BUILD_ID_SIZE ? id[PERF_BUILD_ID_BYTES] : PERF_BUILD_ID_BYTES;
	char text[2 * BUILD_ID_MAX_BYTES + 1];

	if (!*path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER ||
	    table_count(&file->build_id_of_path) == MOST_ENTRIES)
		return;
	/* The kernel goes by the path of its vmlinux, if perf found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinux") && !strstr(path, ".ko"))
		path = "[kernel.kallsyms]";
	build_id_format(text, id, MIN(size, PERF_BUILD_ID_BYTES));
	memcpy(table_get(&file->build_id_of_path, path, strlen(path), 2 * PERF_BUILD_ID_BYTES + 1),
	       text, strlen(text) + 1);
}

const char *perf_file_build_id(const struct perf_file *file, const char *path)
{
	return table_find(&file->build_id_of_path, path, strlen(path)) ?: "";
}

static void add_build_ids(struct perf_file *file, struct bytes content)
{
	while (content.left) {
		struct perf_event_header header = { 0 };

		bytes_copy(&content, &header, sizeof(header));
		add_build_id(file, header.misc,
			     bytes_take(&content, header.size - sizeof(header), 1));
	}
}

/* The first that the file gives stands, which bounds what is kept. */
static void keep_text(struct perf_file *file, const char **text, struct bytes content)
{
	if (!*text && *bytes_string(content))
		*text = arena_printf(&file->memory, "%.*s", MOST_TEXT_BYTES, bytes_string(content));
}

static void take_text(struct perf_file *file, const char **text, struct bytes *from)
{
	uint32_t size = bytes_u32(from);

	keep_text(file, text, bytes_take(from, size, 1));
}

/* They are in the order of the attributes. */
static void name_events(struct perf_file *file, struct bytes content)
{
	uint32_t count = bytes_u32(&content);
	uint32_t attr_bytes = bytes_u32(&content);

	for (size_t i = 0; i < MIN(count, file->events.count); i++) {
		bytes_take(&content, attr_bytes, 1);

		uint32_t ids = bytes_u32(&content);
		take_text(file, &file->events.items[i]->name, &content);
		bytes_take(&content, ids, sizeof(uint64_t));
	}
}

void perf_file_add_feature(struct perf_file *file, uint64_t feature, struct bytes content)
{
	if (feature == FEATURE_BUILD_IDS)
		add_build_ids(file, content);
	else if (feature == FEATURE_HOSTNAME)
		take_text(file, &file->machine.hostname, &content);
	else if (feature == FEATURE_RELEASE)
		take_text(file, &file->machine.kernel, &content);
	else if (feature == FEATURE_ARCHITECTURE)
		take_text(file, &file->machine.architecture, &content);
	else if (feature == FEATURE_CPU_MODEL)
		take_text(file, &file->machine.cpu_model, &content);
	else if (feature == FEATURE_EVENT_NAMES)
		name_events(file, content);
	else if (feature == FEATURE_STAT)
		file->is_of_counts = true;
}

/* An attribute's second field is its size. */
static void take_attr(struct perf_file *file, struct bytes body)
{
	struct bytes attr = bytes_take(&body, bytes_u64_at(body, 0) >> 32, 1);

	if (attr.left >= PERF_ATTR_SIZE_VER0)
		perf_file_add_event(file, attr, body);
}

static void take_update(struct perf_file *file, struct bytes body)
{
	uint64_t kind = bytes_u64(&body);
	struct perf_event *event = perf_file_event(file, bytes_u64(&body));

	if (event && kind == UPDATE_OF_NAME)
		keep_text(file, &event->name, body);
}

void perf_file_describe(struct perf_file *file, struct perf_record record)
{
	if (record.type == PERF_OWN_ATTR) {
		take_attr(file, record.body);
	} else if (record.type == PERF_OWN_BUILD_ID) {
		add_build_id(file, record.misc, record.body);
	} else if (record.type == PERF_OWN_EVENT_UPDATE) {
		take_update(file, record.body);
	} else if (record.type == PERF_OWN_FEATURE) {
		uint64_t feature = bytes_u64(&record.body);

		perf_file_add_feature(file, feature, record.body);
	}
}
