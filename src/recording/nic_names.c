#include "recording/nic_names.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "recording/schema.h"

#define NAMES_PER_RECORD 128
#define LONGEST_NAME 127

void nic_names_put(struct writer *writer, uint64_t time_ns, struct nic_names_record layout,
		   const char *const *names, size_t count)
{
	struct record record = { .type = RECORD_NIC_NAMES,
				 .time_ns = time_ns,
				 .nic_names = layout };
	char text[NAMES_PER_RECORD * (LONGEST_NAME + 1) + 1];

	count = MIN(count, COUNTS_MAX);
	for (size_t first = 0; first < count; first += NAMES_PER_RECORD) {
		size_t used = 0;

		for (size_t i = first; i < MIN(count, first + NAMES_PER_RECORD); i++)
			used += snprintf(text + used, sizeof(text) - used, "%.*s\n",
					 (int)MIN(strcspn(names[i], "\n"), LONGEST_NAME), names[i]);
		record.nic_names.first = first;
		record.nic_names.names = text;
		writer_put(writer, &record);
	}
}
