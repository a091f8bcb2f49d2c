#include "recording/writer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "recording/entry.h"
#include "recording/summary/summariser.h"

/* A new segment pays for its stacks again; in return it bounds damage and the writer's memory. */
#define SEGMENT_NS (60 * NS_PER_S)
#define SEGMENT_DICTIONARY_SIZE 200000
#define CHUNK_FULL_BYTES ((size_t)1 << 20)
#define DRAFT_KINDS (CHUNK_EVENTS + 1)

struct draft {
	struct chunk_header header;
	byte_buffer content;
	uint64_t previous_ns;
};

typedef ARRAY(struct draft) draft_list;

struct description {
	enum record_type type;
	uint64_t time_ns;
	pid_t subject;
	byte_buffer fields;
};

struct writer {
	pthread_mutex_t lock;
	struct draft open[DRAFT_KINDS];
	draft_list sealed;
	uint16_t host;
	uint32_t segment;
	uint64_t segment_start_ns, most_segment_ns;
	struct dictionary_writer dictionary;
	struct table descriptions;
	byte_buffer fields, key; /* scratch */

	/* The flushing thread's own. */
	int fd;
	int write_errno;
	chunk_sink *sink;
	void *sink_context;
	uint32_t written_segment;
	uint64_t segment_bytes, most_segment_bytes; /* the former is of that segment */
	ZSTD_CCtx *compressor;
	struct summariser *summariser; /* may be NULL */
};

static void encode_fields(struct writer *writer, byte_buffer *out, const struct record *record,
			  size_t count)
{
	entry_put_fields(out, record, count, &writer->dictionary,
			 &writer->open[CHUNK_DICTIONARY].content);
}

static void append(struct draft *draft, enum record_type type, uint64_t time_ns, uint64_t span_ns,
		   const byte_buffer *fields)
{
	struct chunk_header *header = &draft->header;
	uint64_t start_ns = time_ns - MIN(span_ns, time_ns);
	size_t entry = wire_begin_entry(&draft->content, type);

	wire_put_difference(&draft->content, time_ns, draft->previous_ns);
	wire_put_number(&draft->content, span_ns);
	wire_put_bytes(&draft->content, fields->items, fields->count);
	wire_end_entry(&draft->content, entry);

	draft->previous_ns = time_ns;
	header->first_ns = header->entries++ ? MIN(header->first_ns, start_ns) : start_ns;
	header->last_ns = MAX(header->last_ns, time_ns);
}

/* In the order of their kinds, so that an event never comes before what it refers to. */
static void seal_chunks(struct writer *writer)
{
	for (int kind = 0; kind < DRAFT_KINDS; kind++) {
		struct draft *draft = &writer->open[kind];

		if (!draft->content.count)
			continue;
		draft->header.kind = kind;
		draft->header.host = writer->host;
		draft->header.segment = writer->segment;
		*array_push(&writer->sealed) = *draft;
		*draft = (struct draft){ 0 };
	}
}

static bool a_chunk_is_full(const struct writer *writer)
{
	for (int kind = 0; kind < DRAFT_KINDS; kind++)
		if (writer->open[kind].content.count >= CHUNK_FULL_BYTES)
			return true;
	return false;
}

static void append_description(struct writer *writer, const struct description *description)
{
	append(&writer->open[CHUNK_DESCRIPTIONS], description->type, description->time_ns, 0,
	       &description->fields);
}

static void begin_segment(struct writer *writer, uint64_t time_ns)
{
	seal_chunks(writer);
	dictionary_writer_free(&writer->dictionary);
	writer->segment++;
	writer->segment_start_ns = time_ns;
	table_each(struct description, description, &writer->descriptions)
		append_description(writer, description);
}

static struct description *description_for(struct writer *writer, const struct record *record)
{
	byte_buffer *key = &writer->key;

	key->count = 0;
	wire_put_number(key, record->type);
	encode_fields(writer, key, record, schema_of(record->type)->key_fields);
	return table_get(&writer->descriptions, key->items, key->count, sizeof(struct description));
}

/* The process or thread that a description is about, where its source does not retire it. */
static uint64_t subject_of(const struct record *record)
{
	switch (record->type) {
	case RECORD_UNAVAILABLE:
		return record->unavailable.pid;
	case RECORD_PROBE:
		return record->probe.pid;
	case RECORD_PROCESS:
		return record->process.pid;
	case RECORD_DPDK_PROGRAM:
		return record->dpdk_program.pid;
	case RECORD_DPDK_PORT:
		return record->dpdk_port.pid;
	case RECORD_RING_THREAD:
		return record->ring_thread.tid;
	default:
		return 0;
	}
}

static void put_description(struct writer *writer, const struct record *record)
{
	struct description *kept = description_for(writer, record);
	const byte_buffer *fields = &writer->fields;

	if (kept->fields.count == fields->count &&
	    memcmp(kept->fields.items, fields->items, fields->count) == 0)
		return;
	kept->type = record->type;
	kept->time_ns = record->time_ns;
	kept->subject = (pid_t)subject_of(record);
	kept->fields.count = 0;
	wire_put_bytes(&kept->fields, fields->items, fields->count);
	append_description(writer, kept);
}

static void rotate_if_due(struct writer *writer, uint64_t time_ns)
{
	if (!writer->segment_start_ns)
		writer->segment_start_ns = time_ns;
	if (time_ns >= writer->segment_start_ns + writer->most_segment_ns ||
	    dictionary_size(&writer->dictionary) >= SEGMENT_DICTIONARY_SIZE)
		begin_segment(writer, time_ns);
	else if (a_chunk_is_full(writer))
		seal_chunks(writer);
}

void writer_put(struct writer *writer, const struct record *record)
{
	const struct schema *schema = schema_of(record->type);

	pthread_mutex_lock(&writer->lock);
	rotate_if_due(writer, record->time_ns);
	writer->fields.count = 0;
	encode_fields(writer, &writer->fields, record, schema->field_count);
	if (schema->is_description)
		put_description(writer, record);
	else
		append(&writer->open[CHUNK_EVENTS], record->type, record->time_ns, record->span_ns,
		       &writer->fields);
	pthread_mutex_unlock(&writer->lock);
}

static void retire(struct writer *writer, struct description *kept)
{
	array_free(&kept->fields);
	table_remove(&writer->descriptions, kept);
}

void writer_retire(struct writer *writer, const struct record *record)
{
	pthread_mutex_lock(&writer->lock);
	retire(writer, description_for(writer, record));
	pthread_mutex_unlock(&writer->lock);
}

void writer_retire_all(struct writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	table_each(struct description, description, &writer->descriptions)
		array_free(&description->fields);
	table_free(&writer->descriptions);
	pthread_mutex_unlock(&writer->lock);
}

void writer_retire_gone(struct writer *writer)
{
	pthread_mutex_lock(&writer->lock);
	table_each(struct description, kept, &writer->descriptions)
		if (kept->subject > 0 && kill(kept->subject, 0) < 0 && errno == ESRCH)
			retire(writer, kept);
	pthread_mutex_unlock(&writer->lock);
}

/* They reach across segments, and so are of no use where those are dropped. */
static void stop_summaries(struct writer *writer)
{
	summariser_free(writer->summariser);
	writer->summariser = NULL;
}

void writer_limit_segments(struct writer *writer, uint64_t most_ns, uint64_t most_bytes)
{
	stop_summaries(writer);
	writer->most_segment_ns = MIN(most_ns, SEGMENT_NS);
	writer->most_segment_bytes = most_bytes;
}

void writer_lengthen_segments(struct writer *writer)
{
	stop_summaries(writer);
	writer->most_segment_ns = INT64_MAX;
}

void writer_divert(struct writer *writer, chunk_sink *sink, void *context)
{
	writer->sink = sink;
	writer->sink_context = context;
}

static int explain_failure(int code, struct error *err)
{
	error_set(err, code, "cannot write the recording: %s", strerror(code));
	error_remedy(err, "make room, or choose another place with -o");
	return -code;
}

int chunks_write(int fd, const void *bytes, size_t size, struct error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const char *)bytes + done, size - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			return explain_failure(errno, err);
	}
	return 0;
}

static int write_out(struct writer *writer, const void *bytes, size_t size, struct error *err)
{
	if (writer->sink)
		return writer->sink(writer->sink_context, bytes, size, err);
	if (writer->write_errno)
		return explain_failure(writer->write_errno, err);
	writer->write_errno = -chunks_write(writer->fd, bytes, size, err);
	return -writer->write_errno;
}

static int write_sealed(struct writer *writer, bool ends_segment, struct error *err)
{
	byte_buffer packed = { 0 };

	pthread_mutex_lock(&writer->lock);
	if (ends_segment || (writer->segment == writer->written_segment &&
			     writer->segment_bytes >= writer->most_segment_bytes))
		/* With 0, it is timed from its first record, on whichever host's clock. */
		begin_segment(writer, ends_segment ? clock_now_ns() : 0);
	else
		seal_chunks(writer);
	draft_list drafts = writer->sealed;
	writer->sealed = (draft_list){ 0 };
	pthread_mutex_unlock(&writer->lock);

	array_each(draft, &drafts) {
		size_t start = packed.count;

		chunk_pack(&packed, draft->header, &draft->content, writer->compressor);
		if (writer->written_segment != draft->header.segment)
			writer->segment_bytes = 0;
		writer->written_segment = draft->header.segment;
		writer->segment_bytes += packed.count - start;
		if (writer->summariser)
			summariser_take(writer->summariser, &draft->header, &draft->content);
		array_free(&draft->content);
	}
	if (writer->summariser)
		summariser_pack(writer->summariser, &packed, writer->compressor);
	int rc = write_out(writer, packed.items, packed.count, err);
	array_free(&drafts);
	array_free(&packed);
	return rc;
}

int writer_flush(struct writer *writer, struct error *err)
{
	return write_sealed(writer, false, err);
}

int writer_end_segment(struct writer *writer, struct error *err)
{
	stop_summaries(writer);
	return write_sealed(writer, true, err);
}

int writer_open(struct writer **out, int fd, struct error *err)
{
	return writer_open_for_host(out, fd, 0, err);
}

int writer_open_for_host(struct writer **out, int fd, uint16_t host, struct error *err)
{
	struct writer *writer = alloc_zeroed(1, sizeof(*writer));
	struct file_header header = { FILE_MAGIC, FORMAT_VERSION, 0 };

	pthread_mutex_init(&writer->lock, NULL);
	writer->fd = fd;
	writer->host = host;
	writer_limit_segments(writer, SEGMENT_NS, UINT64_MAX);
	writer->compressor = alloc_check(ZSTD_createCCtx());
	writer->summariser = summariser_new(host);
	if (!host && write_out(writer, &header, sizeof(header), err) < 0)
		return writer_close(writer, err);
	*out = writer;
	return 0;
}

int writer_close(struct writer *writer, struct error *err)
{
	if (!writer)
		return 0;

	int rc = writer_flush(writer, err);
	if (close(writer->fd) < 0 && !rc)
		rc = error_errno(err, "cannot finish the recording");
	writer_retire_all(writer);
	dictionary_writer_free(&writer->dictionary);
	array_free(&writer->fields);
	array_free(&writer->key);
	summariser_free(writer->summariser);
	ZSTD_freeCCtx(writer->compressor);
	pthread_mutex_destroy(&writer->lock);
	free(writer);
	return rc;
}
