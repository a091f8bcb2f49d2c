/* What was sampled beside the main event: a profile for each event, and what follows from them. */
#pragma once

#include "analyze/analysis.h"
#include "analyze/profile.h"
#include "analyze/sampled/code.h"
#include "analyze/sampled/sharing.h"
#include "recording/reader.h"

struct event_profile {
	struct sampled_event_record about;
	struct profile profile; /* amounts are events */
};

/* A function's IPC is its amount of one event over that of the other. */
struct ipc_terms {
	const struct event_profile *instructions, *cycles; /* NULL unless both were sampled */
	uint64_t least_samples;				   /* of cycles */
	double most;					   /* above this it is impossible */
};

struct event_profiles {
	struct table by_id; /* of struct event_profile */
	struct code_store code;
	struct sharing sharing;
	struct ipc_terms ipc;

	const struct event_profile *chosen; /* in place of the main event, or NULL */
	struct annotation *annotation;	    /* NULL unless one was asked for */
};

extern const struct analysis event_profiles_analysis;

/* The report's, which it is given if it had none. */
struct event_profiles *event_profiles_of(struct report *report);

void event_profiles_add_total(struct report *report, const struct stack_total *total);

/* The first that was sampled for the purpose, or NULL. */
const struct event_profile *report_event_for(const struct report *report,
					     enum sampled_purpose purpose);

/* Whether users see it as a profile of its own. */
static inline bool event_is_listed(const struct event_profile *event)
{
	return event->about.purpose != SAMPLED_FOR_FIGURES;
}

/* Makes tables of functions, annotations and exports show this event. */
int report_choose_event(struct report *report, const char *name, struct error *err);

/* The event that is to be shown. */
struct shown_event {
	const char *name; /* NULL if nothing was sampled */
	const struct profile *profile;
	bool precise;
	bool is_main;
};

struct shown_event report_shown_event(const struct report *report);

/* What these samples took from a busy thread. */
double event_samples_cost_ns_per_s(const struct report *report);
