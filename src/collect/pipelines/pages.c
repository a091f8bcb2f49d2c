/*
 * To write smaps the kernel walks page tables, and holds up the process's mmap() calls meanwhile.
 * So it is read only as far as needed, and not at all if the tables are large.
 */
#include "collect/pipelines/pages.h"

#include <stdio.h>
#include <sys/param.h>

#include "base/file.h"
#include "collect/proc.h"

/* These map 1 GiB of small pages. */
#define MOST_PAGE_TABLE_KIB 2048

struct area {
	uint64_t start, end;
	uint64_t page_kib, resident_kib, merged_kib;
};

static void answer(page_questions *questions, const struct area *area)
{
	array_each(question, questions) {
		if (question->address < area->start || question->address >= area->end)
			continue;
		question->page_bytes = 1024 * area->page_kib;
		question->merged = 2 * area->merged_kib > area->resident_kib;
	}
}

void pages_ask(pid_t pid, page_questions *questions)
{
	struct area area = { 0 };
	uint64_t highest = 0;
	char path[32], *line = NULL, *dash;
	size_t size = 0;

	if (!questions->count || proc_page_table_kib(pid) > MOST_PAGE_TABLE_KIB)
		return;
	array_each(question, questions)
		highest = MAX(highest, question->address);
	snprintf(path, sizeof(path), "/proc/%d/smaps", pid);

	FILE *file = fopen(path, "re");
	if (!file)
		return;
	while (area.start <= highest && getline(&line, &size, file) > 0) {
		uint64_t start = strtoull(line, &dash, 16), merged_kib = 0;

		if (*dash == '-') {
			answer(questions, &area);
			area = (struct area){ .start = start, .end = strtoull(dash + 1, NULL, 16) };
			continue;
		}
		file_field_number(line, "KernelPageSize", &area.page_kib);
		file_field_number(line, "Rss", &area.resident_kib);
		file_field_number(line, "AnonHugePages", &merged_kib);
		file_field_number(line, "ShmemPmdMapped", &merged_kib);
		area.merged_kib += merged_kib;
	}
	answer(questions, &area);
	free(line);
	fclose(file);
}
