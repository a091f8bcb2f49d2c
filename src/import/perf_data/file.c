#include "import/perf_data/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PIPE_HEADER_BYTES 16
#define MOST_SECTION_BYTES (UINT64_C(64) << 20)
#define MOST_PIPED_GB 16
#define MOST_PIPED_BYTES ((uint64_t)MOST_PIPED_GB << 30)
#define USE_SCRIPT "give whystall the output of 'perf script' for it"

struct section {
	uint64_t offset, size;
};

struct header {
	char magic[PERF_MAGIC_BYTES];
	uint64_t size;
	uint64_t attr_bytes; /* of each, with the section of its ids */
	struct section attrs, data, unused;
	uint64_t features; /* the first of four words of bits */
};

/* The file's sections, which may be anywhere. */
struct sections {
	int fd;
	uint64_t allowance; /* for all together, since they may overlap */
	struct arena memory;
};

static struct bytes load(struct sections *sections, struct section section)
{
	struct bytes none = { "", 0, true };

	if (section.size > sections->allowance || section.offset > INT64_MAX)
		return none;
	sections->allowance -= section.size;

	char *content = arena_alloc(&sections->memory, section.size + 1);
	if (pread(sections->fd, content, section.size, (off_t)section.offset) !=
	    (ssize_t)section.size)
		return none;
	return (struct bytes){ content, section.size, false };
}

static struct section take_section(struct bytes *from)
{
	struct section section = { 0 };

	bytes_copy(from, &section, sizeof(section));
	return section;
}

static bool read_events(struct perf_file *file, const struct header *header,
			struct sections *sections)
{
	struct bytes attrs = load(sections, header->attrs);

	if (header->attr_bytes < PERF_ATTR_SIZE_VER0 + sizeof(struct section))
		return false;
	while (attrs.left >= header->attr_bytes) {
		struct bytes attr =
			bytes_take(&attrs, header->attr_bytes - sizeof(struct section), 1);

		perf_file_add_event(file, attr, load(sections, take_section(&attrs)));
	}
	return file->events.count;
}

/* A table after the records has a section for each feature whose bit is set. */
static void read_features(struct perf_file *file, const struct header *header,
			  struct sections *sections)
{
	struct section place = { header->data.offset + header->data.size,
				 __builtin_popcountll(header->features) * sizeof(place) };
	struct bytes table = load(sections, place);

	for (unsigned feature = 0; feature <= FEATURE_STAT; feature++) {
		if (!(header->features >> feature & 1))
			continue;

		struct section section = take_section(&table);
		/* The first is the tracepoints' formats, which are large and of no use here. */
		if (feature < FEATURE_BUILD_IDS)
			continue;

		struct bytes content = load(sections, section);
		if (table.overrun || content.overrun)
			file->flaw = "is cut short or damaged";
		else
			perf_file_add_feature(file, feature, content);
	}
}

static bool copy_rest(FILE *to, FILE *from)
{
	char block[BUFSIZ];
	uint64_t copied = 0;

	for (size_t got; (got = fread(block, 1, sizeof(block), from));)
		if ((copied += got) > MOST_PIPED_BYTES || fwrite(block, 1, got, to) != got)
			return false;
	return fflush(to) == 0;
}

/* The features are needed first and come last, so what cannot be wound back is copied. */
static int make_seekable(struct perf_file *file, const struct header *header, struct error *err)
{
	int rc;

	if (ftello(file->in) == sizeof(*header))
		return 0;
	file->copy = tmpfile();

	bool is_open = file->copy && fwrite(header, sizeof(*header), 1, file->copy) == 1;
	if (is_open && header->data.size <= MOST_PIPED_BYTES && copy_rest(file->copy, file->in)) {
		file->in = file->copy;
		return 0;
	}
	if (is_open && !ferror(file->copy))
		rc = error_set(err, EFBIG, "%s is a perf.data of over %d GB", file->name,
			       MOST_PIPED_GB);
	else
		rc = error_errno(err, "cannot copy %s to a temporary file", file->name);
	error_remedy(err, "name the file in place of piping it");
	return rc;
}

static int refuse(const struct perf_file *file, const char *problem, const char *remedy,
		  struct error *err)
{
	error_set(err, EINVAL, "%s is a perf.data %s", file->name, problem);
	error_remedy(err, "%s", remedy);
	return -EINVAL;
}

static int refuse_damaged(const struct perf_file *file, struct error *err)
{
	return refuse(file, "whose header is cut short or damaged",
		      "copy it again from where it was made", err);
}

static int read_sections(struct perf_file *file, const struct header *header, struct error *err)
{
	struct sections sections = { fileno(file->in), .allowance = MOST_SECTION_BYTES };
	bool has_events = read_events(file, header, &sections);

	/* perf fills in the size as it ends. */
	if (header->data.size) {
		file->data_bytes = header->data.size;
		read_features(file, header, &sections);
	} else {
		file->flaw = "was not finished: perf is still running, or was killed";
	}
	arena_free(&sections.memory);
	if (!has_events || header->data.offset > INT64_MAX ||
	    fseeko(file->in, (off_t)header->data.offset, SEEK_SET) < 0)
		return refuse_damaged(file, err);
	return 0;
}

int perf_file_open(struct perf_file *file, struct document *document, struct error *err)
{
	struct header header = { 0 };
	struct stat status;

	*file = (struct perf_file){ document->name, document->binary, UINT64_MAX,
				    .written = time(NULL) };
	if (fstat(fileno(file->in), &status) == 0 && S_ISREG(status.st_mode))
		file->written = status.st_mtime;
	if (memcmp(document->magic, "PERFILE2", PERF_MAGIC_BYTES) != 0)
		return refuse(file,
			      *document->magic == 'P' ? "in the format of before Linux 3.4"
						      : "from a big-endian machine",
			      USE_SCRIPT, err);
	if (fread(&header.size, sizeof(header.size), 1, file->in) == 1 &&
	    header.size == PIPE_HEADER_BYTES)
		return 0;
	if (header.size < sizeof(header) ||
	    fread((char *)&header + PIPE_HEADER_BYTES, sizeof(header) - PIPE_HEADER_BYTES, 1,
		  file->in) != 1)
		return refuse_damaged(file, err);
	if (header.features >> FEATURE_FOLDER & 1)
		return refuse(file, "that --threads spread over several files", USE_SCRIPT, err);
	return make_seekable(file, &header, err) ?: read_sections(file, &header, err);
}

void perf_file_close(struct perf_file *file)
{
	if (file->copy)
		fclose(file->copy);
	array_free(&file->events);
	table_free(&file->event_of_id);
	table_free(&file->build_id_of_path);
	arena_free(&file->memory);
}
