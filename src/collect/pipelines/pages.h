/* The size of the pages behind some of a process's addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/array.h"

struct page_question {
	uint64_t address;
	uint64_t page_bytes; /* stays 0 if there is no answer */
	bool merged;	     /* most of the mapping is in transparent huge pages */
};

typedef ARRAY(struct page_question) page_questions;

void pages_ask(pid_t pid, page_questions *questions);
