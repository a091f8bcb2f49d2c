/* Busy CPUs that ran slower for part of the time, or below their base frequency throughout. */
#include <inttypes.h>

#include "analyze/cpu/cpu.h"
#include "analyze/memory/memory.h"
#include "analyze/numbers.h"
#include "verdict/rules.h"

typedef ARRAY(double) ghz_list;

/* Takes the frequency of each interval in which a CPU was busy, and frees the list. */
static bool judge(struct verdict *verdict, const struct report *report, ghz_list *list,
		  const char *whose)
{
	double base_ghz = setting_number(report, SETTING_TSC_HZ) / 1e9;
	double slow = NAN, fast = NAN;

	array_sort(list, smallest_first);
	if (list->count >= LEAST_FREQUENCY_INTERVALS) {
		size_t ignored = list->count * BRIEF_FREQUENCY_PCT / 100 ?: 1;

		slow = list->items[ignored];
		fast = list->items[list->count - 1 - ignored];
	}
	array_free(list);

	bool fell = percent(slow, fast) <= DROPPED_FREQUENCY_PCT;
	if (!fell && !(percent(fast, base_ghz) <= DROPPED_FREQUENCY_PCT))
		return false;

	struct finding *finding =
		finding_add(verdict, (struct finding){ .id = "frequency-drop",
						       .severity = SEVERITY_WARNING,
						       .confidence = CONFIDENCE_OBSERVED });
	finding->summary =
		fell ? say(verdict,
			   "%s ran at %.2f GHz at times, and at %.2f GHz at others, while busy.",
			   whose, slow, fast)
		     : say(verdict,
			   "%s ran at %.2f GHz while busy, below the base frequency of %.2f GHz.",
			   whose, fast, base_ghz);
	finding->advice =
		"Check the governor (cpupower frequency-info), the power and heat limits "
		"(turbostat), and whether AVX-512 code or more busy cores lower the turbo.";
	finding_evidence(finding, "low", slow, "GHz");
	finding_evidence(finding, "high", fast, "GHz");
	finding_evidence(finding, "base", base_ghz, "GHz");
	return true;
}

void rule_frequency_drop(struct verdict *verdict, const struct report *report)
{
	ghz_list list = { 0 };

	/* On a hybrid CPU, a move to the other kind of core would pass for a drop. */
	if (report->cpu && report->cpu->whole.core_type)
		return;
	if (report->cpu) {
		array_each(interval, &report->cpu->intervals)
			if (interval->cycles / interval->ghz >=
			    BUSY_CPUS * (double)report->timeline.interval_ns)
				*array_push(&list) = interval->ghz;
	}
	/* The target's own cycles say more than a socket's, which are everyone's. */
	if (list.count || !report->memory) {
		judge(verdict, report, &list, "The cores");
		return;
	}
	array_each(socket, &report->memory->sockets) {
		array_each(use, &socket->series)
			if (use->busy_cpus >= BUSY_CPUS && !isnan(use->ghz))
				*array_push(&list) = use->ghz;
		if (judge(verdict, report, &list, say(verdict, "Socket %" PRIu64, socket->socket)))
			return;
	}
}
