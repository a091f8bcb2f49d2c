/*
 * Everything that a recording can hold. Sources and importers make these; analysis reads them.
 *
 * A description stays true until another with the same key replaces it, and is repeated in every
 * segment. An event happened at time_ns; if it has a span_ns, its counts are what accrued in the
 * span that ends then.
 *
 * Recordings outlive releases: never renumber a type or a flag, and add fields only at the end of
 * a type's row in schema.c, with 0 meaning "not recorded". docs/format.md lists them all.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "recording/ability_records.h"
#include "recording/call_records.h"
#include "recording/counter_records.h"
#include "recording/counts.h"
#include "recording/io_records.h"
#include "recording/kernel_records.h"
#include "recording/memory_records.h"
#include "recording/napi_records.h"
#include "recording/nic_records.h"
#include "recording/pci_records.h"
#include "recording/pipeline_records.h"
#include "recording/process_records.h"
#include "recording/sample_records.h"
#include "recording/scaling_records.h"
#include "recording/setup_records.h"
#include "recording/squeeze_records.h"
#include "recording/stack.h"

#define MOST_HOSTS 64 /* in one recording */

enum record_type {
	RECORD_MACHINE = 1,
	RECORD_RUN = 2,
	RECORD_END = 3,
	RECORD_UNAVAILABLE = 4,
	RECORD_THREAD = 5,
	RECORD_SCHEDULING = 6,
	RECORD_SAMPLING = 7,
	RECORD_SAMPLE = 8,
	RECORD_LOST = 9,
	RECORD_WAIT = 10,
	RECORD_PROBE = 11,
	RECORD_DPDK_PROGRAM = 12,
	RECORD_DPDK_PORT = 13,
	RECORD_DPDK_RX = 14,
	RECORD_DPDK_TX = 15,
	RECORD_DPDK_PORT_STATS = 16,
	RECORD_PROGRAM_TIME = 17,
	RECORD_TIMED_FUNCTION = 18,
	RECORD_CALLS = 19,
	RECORD_SLOW_CALL = 20,
	RECORD_KERNEL_VIEW = 21,
	RECORD_KERNEL_EVENT = 22,
	RECORD_SETTING = 23,

	/* The CPU's counters. */
	RECORD_CPU = 24,
	RECORD_COUNTER_GROUP = 25,
	RECORD_COUNTER_VALUES = 26,
	RECORD_METRIC = 27,
	RECORD_FIGURE = 28,

	/* Samples of other events. */
	RECORD_SAMPLED_EVENT = 29,
	RECORD_EVENT_SAMPLE = 30,
	RECORD_CODE = 31,

	/* Memory. */
	RECORD_MEMORY_PEAK = 32,
	RECORD_MEMORY_LATENCY = 33,
	RECORD_DIMMS = 34,
	RECORD_PROCESS_MEMORY = 35,

	/* What can be measured. */
	RECORD_ABILITY = 36,
	RECORD_SELF_TEST = 37,

	/* PCI devices. */
	RECORD_PCI_DEVICE = 38,
	RECORD_PCI_IRQ = 39,
	RECORD_AFFINITY = 40,

	/* PCIe traffic. */
	RECORD_IO_METER = 41,
	RECORD_IO_COUNTS = 42,
	RECORD_IO_DEVICE = 43,

	/* NICs. */
	RECORD_NIC = 44,
	RECORD_NIC_NAMES = 45,
	RECORD_NIC_COUNTS = 46,

	/* The kernel's packet path. */
	RECORD_CPU_TIME = 47,
	RECORD_NAPI_POLLS = 48,
	RECORD_XDP_PROGRAM = 49,
	RECORD_XDP_COUNT = 50,
	RECORD_XSK = 51,
	RECORD_XSK_COUNTS = 52,

	/* Experiments. */
	RECORD_SCALING_POINT = 53,
	RECORD_SQUEEZE = 54,
	RECORD_SQUEEZE_LANE = 55,
	RECORD_SQUEEZE_TRIAL = 56,

	/* DPDK's rings and mempools. */
	RECORD_RING = 57,
	RECORD_RING_COUNTS = 58,
	RECORD_RING_THREAD = 59,
	RECORD_MEMPOOL = 60,
	RECORD_MEMPOOL_COUNTS = 61,

	/* Gaps between polls. */
	RECORD_GAP = 62,
	RECORD_BYSTANDER = 63,

	/* Several processes. */
	RECORD_PROCESS = 64,
	RECORD_THROTTLING = 65,

	/* The set-up. */
	RECORD_CPU_SETUP = 66,
	RECORD_CPU_IRQ = 67,

	/* The flight recorder. */
	RECORD_EXCERPT = 68,

	/* Several hosts. */
	RECORD_HOST = 72,

	RECORD_TYPE_COUNT
};

/* Description. */
struct machine_record {
	const char *hostname;
	const char *kernel;
	const char *architecture;
	const char *cpu_model;
	const char *online_cpus;
	uint64_t virtual_machine;
};

enum target_kind {
	TARGET_COMMAND = 1,
	TARGET_PROCESS = 2,
	TARGET_CPUS = 3,
	TARGET_SYSTEM = 4,
	TARGET_IMPORT = 5, /* other tools' output; the command lists the files */
};

/* Description. Its time is the start of the run. */
struct run_record {
	const char *command; /* quoted for a shell */
	const char *version; /* of whystall */
	uint64_t target_kind;
	uint64_t pid;
	uint64_t unix_time_ns;
	uint64_t tick_ns;
};

/* Description, only where several hosts were recorded at once. */
struct host_record {
	const char *name; /* as given to --ssh */
	uint64_t late_ns; /* from the start of their timeline to the start of this one's run */
	uint64_t clock_error_ns; /* its times may lie this far either way on that timeline */
};

enum end_reason {
	END_TARGET_EXITED = 1,
	END_TIME_UP = 2,
	END_INTERRUPTED = 3,
	END_SAVED = 4,	   /* the run went on, and what is later than this is not all here */
	END_INPUT_CUT = 5, /* an imported file is not whole */
};

/* Description. A recording without one is incomplete. */
struct end_record {
	uint64_t reason;
	uint64_t collector_cpu_ns;
	uint64_t exit_status; /* as a shell gives it, if a launched program ended by itself */
};

/* Description: the recording holds the run only from this time. Of several, the latest counts. */
struct excerpt_record {
	const char *trigger; /* why it was saved: "signal", "drops" or "call"; may be empty */
	const char *detail;
	uint64_t trigger_ns; /* when that was noticed */
};

/* Description, keyed by what and pid: something that could not be measured. */
struct unavailable_record {
	const char *what; /* a short noun phrase: "kernel stacks" */
	uint64_t pid;	  /* 0 if it is not about one process */
	const char *why;  /* empty withdraws an earlier one */
	const char *remedy;
};

/* Description, keyed by tid. */
struct thread_record {
	uint64_t tid;
	uint64_t pid;
	const char *name;
};

enum scheduling_flag {
	SCHEDULING_ASLEEP = 1 << 0, /* at the end of the span */
	SCHEDULING_HAS_MIGRATIONS = 1 << 1,
	SCHEDULING_HAS_RUNNABLE = 1 << 2,
};

struct scheduling_record {
	uint64_t tid;
	uint64_t cpu; /* where it last ran */
	uint64_t running_ns;
	uint64_t runnable_ns; /* waiting for a CPU */
	uint64_t voluntary_switches;
	uint64_t involuntary_switches;
	uint64_t migrations;
	uint64_t allowed_cpus; /* how many it may run on */
	uint64_t flags;
};

/* The whole program's CPU time, with that of threads and children too brief for a tick to see. */
struct program_time_record {
	uint64_t running_ns;
};

/* Description, put again whenever a setting changes. */
struct sampling_record {
	const char *event; /* "cycles" or "cpu-clock" */
	uint64_t hz;
	uint64_t stack_copy_bytes;
	uint64_t sample_cost_ns; /* what one sample takes from a thread here; 0 if not measured */
	uint64_t includes_kernel;
};

enum sample_flag {
	SAMPLE_TRUNCATED = 1 << 0, /* the stack does not reach the thread's entry point */
	SAMPLE_SUMMED = 1 << 1,	   /* it stands for as many samples as its period says */
};

/* Other tools' files may not say where a sample was taken. */
#define SAMPLE_CPU_UNKNOWN UINT32_MAX

struct sample_record {
	uint64_t tid;
	uint64_t cpu;
	uint64_t period; /* what the sample stands for, in the event's unit: cycles or ns */
	uint64_t flags;
	const struct stack *stack;
};

static inline uint64_t samples_in(uint64_t period, uint64_t flags)
{
	return flags & SAMPLE_SUMMED ? period ?: 1 : 1;
}

struct lost_record {
	uint64_t in_kernel; /* samples that found the kernel's ring full */
	uint64_t in_queue;  /* and that found the collector's own queue full */
};

/* A thread was asleep at this stack. The span is the time that the observation stands for. */
struct wait_record {
	uint64_t tid;
	uint64_t flags; /* enum sample_flag */
	const struct stack *stack;
};

#define PROBE_ALL_THREADS UINT32_MAX
#define PROBE_WATCHPOINTS "watchpoints" /* the one `what` that writes nothing */

/* Description, keyed by what and pid: whystall wrote into a process. */
struct probe_record {
	const char *what; /* "DPDK poll counters" */
	uint64_t pid;
	uint64_t stopped_tid; /* 0 if no thread had to stop, or PROBE_ALL_THREADS */
	uint64_t stopped_ns;
	uint64_t cost_ps; /* what the probe adds to each poll or call; 0 if not measured */
};

/* Description, keyed by pid: this process uses DPDK, whether or not it could be probed. */
struct dpdk_program_record {
	uint64_t pid;
	const char *version;  /* empty if unknown */
	const char *layout;   /* "21.11 to 23.07"; empty if unknown */
	uint64_t role;	      /* enum dpdk_role */
	uint64_t primary_pid; /* of a secondary, whose ports these are; 0 if it is not known */
	const char *file_prefix;
};

/* Description, keyed by pid and port. */
struct dpdk_port_record {
	uint64_t pid;
	uint64_t port;
	const char *name;
	const char *driver;
};

/* In a dpdk_rx record, event device N is port N past this, and its ports are the queues. */
#define DPDK_FIRST_EVENT_DEVICE 65536

/*
 * One thread's polls of one Rx queue. The span covers only time in which they were counted.
 * The time from a poll to the thread's next, on any queue, is charged to the first.
 */
struct dpdk_rx_record {
	uint64_t pid;
	uint64_t port;
	uint64_t queue;
	uint64_t tid;
	uint64_t packets;
	uint64_t burst_limit;	   /* the most packets that the program asked for at once */
	struct counts batches;	   /* every poll, by the packets it returned; [0] is empty polls */
	struct counts timed_polls; /* the polls that were timed, by the same index, less stalls */
	struct counts timed_ns;	   /* and the time charged to them */
	/* A stall is a gap between polls that is far longer than the thread's usual work. */
	uint64_t stalls;
	uint64_t stall_ns;
	uint64_t stall_max_ns;
	uint64_t stall_threshold_ns;
	uint64_t stall_watched_ns; /* the part of the span in which a stall would have been seen */
};

struct dpdk_tx_record {
	uint64_t pid;
	uint64_t port;
	uint64_t queue;
	uint64_t tid;
	uint64_t calls;
	uint64_t offered_packets;
	uint64_t accepted_packets;
	uint64_t unanswered_packets; /* offered, but whether they were accepted was not seen */
	/* Of the refused packets, as the thread's next call showed. The rest could not be told. */
	uint64_t retried_packets;
	uint64_t abandoned_packets;
};

/* The driver's own counters. */
struct dpdk_port_stats_record {
	uint64_t pid;
	uint64_t port;
	uint64_t rx_packets;
	uint64_t rx_bytes;
	uint64_t tx_packets;
	uint64_t tx_bytes;
	uint64_t rx_missed;
	uint64_t rx_errors;
	uint64_t tx_errors;
	uint64_t mbuf_failures;
};

/* Strings may be NULL when written, and are then empty when read. */
struct record {
	enum record_type type;
	uint32_t host;	  /* filled in by the reader; 0 is the first or only machine */
	uint64_t time_ns; /* on RECORDING_CLOCK */
	uint64_t span_ns;
	/* 0 unless it is merged from this many, in which case its span runs over them all. */
	uint64_t readings;
	uint64_t counted_ns; /* the sum of their spans */
	union {
		struct machine_record machine;
		struct run_record run;
		struct host_record host_place;
		struct end_record end;
		struct excerpt_record excerpt;
		struct unavailable_record unavailable;
		struct thread_record thread;
		struct scheduling_record scheduling;
		struct program_time_record program_time;
		struct sampling_record sampling;
		struct sample_record sample;
		struct lost_record lost;
		struct wait_record wait;
		struct probe_record probe;
		struct process_record process;
		struct throttling_record throttling;
		struct dpdk_program_record dpdk_program;
		struct dpdk_port_record dpdk_port;
		struct dpdk_rx_record dpdk_rx;
		struct dpdk_tx_record dpdk_tx;
		struct dpdk_port_stats_record dpdk_port_stats;
		struct timed_function_record timed_function;
		struct calls_record calls;
		struct slow_call_record slow_call;
		struct kernel_view_record kernel_view;
		struct kernel_event_record kernel_event;
		struct setting_record setting;
		struct gap_record gap;
		struct bystander_record bystander;
		struct cpu_record cpu;
		struct counter_group_record counter_group;
		struct counter_values_record counter_values;
		struct metric_record metric;
		struct figure_record figure;
		/* Samples of other events. */
		struct sampled_event_record sampled_event;
		struct event_sample_record event_sample;
		struct code_record code;

		/* Memory. */
		struct memory_peak_record memory_peak;
		struct memory_latency_record memory_latency;
		struct dimms_record dimms;
		struct process_memory_record process_memory;

		/* What can be measured. */
		struct ability_record ability;
		struct self_test_record self_test;

		/* PCI devices. */
		struct pci_device_record pci_device;
		struct pci_irq_record pci_irq;
		struct affinity_record affinity;

		/* PCIe traffic. */
		struct io_meter_record io_meter;
		struct io_counts_record io_counts;
		struct io_device_record io_device;

		/* DPDK's rings and mempools. */
		struct ring_record ring;
		struct ring_counts_record ring_counts;
		struct ring_thread_record ring_thread;
		struct mempool_record mempool;
		struct mempool_counts_record mempool_counts;

		/* NICs. */
		struct nic_record nic;
		struct nic_names_record nic_names;
		struct nic_counts_record nic_counts;

		struct scaling_point_record scaling_point;

		/* The set-up. */
		struct cpu_setup_record cpu_setup;
		struct cpu_irq_record cpu_irq;

		/* The kernel's packet path. */
		struct cpu_time_record cpu_time;
		struct napi_polls_record napi_polls;
		struct xdp_program_record xdp_program;
		struct xdp_count_record xdp_count;
		struct xsk_record xsk;
		struct xsk_counts_record xsk_counts;

		/* Experiments. */
		struct squeeze_record squeeze;
		struct squeeze_lane_record squeeze_lane;
		struct squeeze_trial_record squeeze_trial;
	};
};

static inline uint64_t record_readings(const struct record *record)
{
	return record->readings ?: 1;
}

/* The time in which its counts accrued. */
static inline uint64_t record_counted_ns(const struct record *record)
{
	return record->readings ? record->counted_ns : record->span_ns;
}
