#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "rte_ring", "rings|enqueued|dequeued|mean_used|max_used",
	  "DPDK's queue between threads. whystall reads from outside how full it is, and how many "
	  "entries go in and out.",
	  NULL },
	{ "stage", "pipeline|fed_by|drained_by|known_by",
	  "The threads that drain one ring of a pipeline. They are known by a hardware watchpoint "
	  "that saw them write to it, or else inferred from its rate or by elimination.",
	  NULL },
	{ "backed up", "condition",
	  "A ring that is at least three quarters full. If it is for half the time, or fills "
	  "steadily, the threads that drain it do not keep up.",
	  "Add threads to the last stage whose ring is backed up, or tune it." },
	{ "mempool",
	  "mempools|size|free_first|free_last|free_min|free_mean|cache_size|caches|lcore|"
	  "object_bytes|holds_mbufs|page_bytes",
	  "DPDK's store of packet buffers (mbufs) or other objects. Its free count includes those "
	  "in each core's cache, which only that core can take.",
	  NULL },
	{ "exhausted", NULL,
	  "A mempool with too few free objects for some core to get a burst of them.",
	  "Enlarge it, or find what holds its objects." },
	{ "leak", "leaked|time_left",
	  "A steady fall in a mempool's free count that no ring accounts for. The time left is "
	  "until it is empty, at that rate.",
	  "Look for a path that neither sends nor frees a buffer." },
};

const struct subject pipeline_terms = { "DPDK rings and mempools", terms, LENGTH(terms) };
