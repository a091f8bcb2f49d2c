/* Words for an event: who is to blame, and the particulars. */
#pragma once

#include "collect/kernel/history.h"
#include "collect/kernel/places.h"
#include "collect/quota.h"

struct blame {
	char culprit[256];
	char detail[320];
};

struct blame culprit_of(const struct past_event *event, pid_t pid, struct places *places,
			const struct quota *quota);
