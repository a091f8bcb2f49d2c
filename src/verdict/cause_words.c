#include "verdict/cause_words.h"

static const char *const cause_phrases[CAUSE_COUNT] = {
	[CAUSE_UNEXPLAINED] = "have no cause that could be seen",
	[CAUSE_TIMER] = "were hit by a timer interrupt",
	[CAUSE_IRQ] = "were hit by a device's interrupt",
	[CAUSE_IPI] = "were interrupted by another CPU",
	[CAUSE_SOFTIRQ] = "had to run the kernel's deferred work",
	[CAUSE_NMI] = "were hit by a non-maskable interrupt",
	[CAUSE_SMI] = "lost the CPU to the firmware",
	[CAUSE_INTERRUPT] = "were hit by some interrupt",
	[CAUSE_PREEMPTED] = "were preempted",
	[CAUSE_THROTTLED] = "were throttled by a CPU quota",
	[CAUSE_BLOCKED] = "went to sleep",
	[CAUSE_PAGE_FAULT] = "took a page fault",
	[CAUSE_SYSCALL] = "made a system call",
	[CAUSE_SIGNAL] = "were interrupted by a signal",
	[CAUSE_COLD] = "ran cold after an idle gap",
	[CAUSE_FREQUENCY] = "ran on a slowed CPU",
	[CAUSE_CALLEE] = "spent the time in a rarely run callee",
	[CAUSE_PLATFORM] = "lost the CPU to the platform",
};

const char *cause_phrase(enum cause cause)
{
	return cause_phrases[cause];
}

const char *say_cause(struct verdict *verdict, const struct timed_function *function,
		      const struct cause_total *total)
{
	const char *phrase = cause_phrases[total->cause];

	if (total->cause == CAUSE_COLD)
		return say(verdict, "%s of about %s or more", phrase,
			   units_time(function->cold_gap_ns).text);
	if (!*total->culprit)
		return phrase;
	if (total->culprit_is_guess)
		return say(verdict, "%s (most likely by %s)", phrase, total->culprit);
	if (total->culprit_count == total->count)
		return say(verdict, "%s (%s)", phrase, total->culprit);
	return say(verdict, "%s (%s %s)", phrase, function ? "most often" : "above all",
		   total->culprit);
}
