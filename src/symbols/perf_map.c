#include "symbols/perf_map.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "symbols/labels.h"
#include "symbols/shared.h"

#define MAX_FILE_BYTES ((off_t)128 << 20)
#define MAX_LINES 2000000
#define BLOCK_BYTES (1 << 16) /* longer lines are skipped */
/* An unknown address is likely to be in a new line. A known one is seldom given to new code. */
#define REREAD_AFTER_MISS_NS NS_PER_MS
#define REREAD_AFTER_HIT_NS (100 * NS_PER_MS)
/* A file that keeps being replaced gets one part in this many of our time. */
#define TIME_PER_READING_TIME 10

struct perf_map {
	struct symbols *symbols;
	pid_t pid;
	pid_t inner_pid; /* as the process knows itself */
	bool shares_our_ids;
	uid_t user;
	struct labels labels;
	ino_t inode;
	off_t consumed;
	size_t lines;
	bool in_long_line;
	uint64_t read_ns;
	uint64_t restart_due_ns;
};

static uint64_t last_number(const char *status, const char *name, uint64_t otherwise)
{
	const char *field = file_field(status, name);
	uint64_t number = otherwise;

	for (char *end; field && *field >= '0' && *field <= '9'; field = end + (*end == '\t'))
		number = strtoull(field, &end, 10);
	return number;
}

struct perf_map *perf_map_new(struct symbols *symbols, pid_t pid)
{
	struct perf_map *map = alloc_zeroed(1, sizeof(*map));
	char status[8192];

	file_read(status, sizeof(status), "/proc/%d/status", pid);
	map->symbols = symbols;
	map->pid = pid;
	map->inner_pid = (pid_t)last_number(status, "NStgid", pid);
	map->shares_our_ids = map->inner_pid == (pid_t)last_number(status, "Tgid", pid);
	map->user = last_number(status, "Uid", geteuid());
	return map;
}

void perf_map_free(struct perf_map *map)
{
	if (!map)
		return;
	labels_free(&map->labels);
	free(map);
}

/*
 * Anyone can write to /tmp, so take no link of either kind, and no file of a third party. One of
 * root's must be public, since the process could have mounted any there.
 */
static bool locate_map(const struct perf_map *map, struct located *file)
{
	if (!locate_path(file, O_NOFOLLOW, "/proc/%d/root/tmp/perf-%d.map", map->pid,
			 map->inner_pid) &&
	    !(map->shares_our_ids &&
	      locate_path(file, O_NOFOLLOW, "/tmp/perf-%d.map", map->inner_pid)))
		return false;
	if (file->status.st_nlink == 1 &&
	    (file->status.st_uid == map->user ||
	     (file->status.st_uid == 0 && file->status.st_mode & S_IROTH)))
		return true;
	close(file->handle);
	return false;
}

static void parse_line(struct perf_map *map, char *line)
{
	uint64_t start, size;
	int name_start;

	line[strcspn(line, "\r")] = '\0';
	if (sscanf(line, "%" SCNx64 " %" SCNx64 " %n", &start, &size, &name_start) == 2 &&
	    line[name_start])
		labels_add(&map->labels, start, size, line + name_start,
			   symbols_new_id(map->symbols));
}

/* Returns the bytes used. A line without its end is still being written, and is left for later. */
static size_t parse_block(struct perf_map *map, char *block, size_t size)
{
	char *line = block;

	for (char *end; (end = memchr(line, '\n', block + size - line)); line = end + 1) {
		*end = '\0';
		map->lines++;
		if (!map->in_long_line)
			parse_line(map, line);
		map->in_long_line = false;
	}
	if (line > block || size < BLOCK_BYTES)
		return line - block;
	map->in_long_line = true;
	return size;
}

static void read_new_lines(struct perf_map *map)
{
	char block[BLOCK_BYTES];
	struct located file;
	uint64_t start_ns = clock_now_ns();

	if (!locate_map(map, &file))
		return;

	bool is_new = file.status.st_ino != map->inode || file.status.st_size < map->consumed;
	if (is_new && start_ns < map->restart_due_ns) {
		close(file.handle);
		return;
	}
	if (is_new) {
		labels_free(&map->labels);
		map->lines = 0;
		map->inode = file.status.st_ino;
		map->consumed = 0;
		map->in_long_line = false;
	}

	int fd = locate_open(&file);
	if (fd < 0)
		return;
	uint64_t spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
	while (map->consumed < MAX_FILE_BYTES && map->lines < MAX_LINES) {
		ssize_t got = pread(fd, block, sizeof(block), map->consumed);
		size_t used = got > 0 ? parse_block(map, block, got) : 0;

		if (!used)
			break;
		map->consumed += used;
	}
	close(fd);
	spent_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - spent_ns;
	map->restart_due_ns = MAX(map->restart_due_ns, start_ns) + TIME_PER_READING_TIME * spent_ns;
}

const struct range *perf_map_at(struct perf_map *map, uint64_t address)
{
	const struct range *range = ranges_at(&map->labels.ranges, address);

	if (clock_now_ns() - map->read_ns < (range ? REREAD_AFTER_HIT_NS : REREAD_AFTER_MISS_NS))
		return range;
	read_new_lines(map);
	map->read_ns = clock_now_ns();
	return ranges_at(&map->labels.ranges, address);
}
