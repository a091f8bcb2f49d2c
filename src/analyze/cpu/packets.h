/* Which packets the counted cycles went to. */
#pragma once

struct report;

/* Fills in the packets of report->cpu's places, and of the whole if it has no other work. */
void cpu_match_packets(struct report *report);
