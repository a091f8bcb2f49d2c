#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "NAPI", "NAPI poll|napi_monitor|bulk",
	  "How the kernel receives: after an interrupt it polls the queue for a batch of packets, "
	  "and goes on polling while the batches are full.",
	  NULL },
	{ "budget", "napi-budget|netdev_budget",
	  "The most packets that one NAPI poll may take, usually 64. A poll that takes them all "
	  "has left more waiting.",
	  "If nearly all polls are full, the CPU is saturated." },
	{ "squeezes", "time_squeeze|squeezes_per_s",
	  "Times that the receive softirq used up its packets or its time with work left.", NULL },
	{ "idle", "%idle|idle_pct|has room",
	  "The share of a CPU's time with nothing to run. From 20% a CPU that receives has room.",
	  NULL },
	{ "softirq time", "%soft|softirq_pct|NET_RX/s|receive_softirqs_per_s",
	  "A CPU's time in deferred kernel work, where NAPI and XDP run. Many kernels only sample "
	  "it, at their tick. NET_RX/s counts the runs that were for receiving.",
	  NULL },
	{ "saturated", "serves_queue",
	  "Of a CPU that receives: its polls took 63.5 of 64 packets, or it was under 5% idle with "
	  "packets taking a third of its time or more.",
	  "Add a queue and a CPU, or make each packet cheaper." },
	{ "polling", "polling_pct",
	  "The share of a CPU's time in the NIC's NAPI polls, with XDP and whatever else they "
	  "call.",
	  NULL },
	{ "a packet", "ns_per_packet",
	  "The time in NAPI polls over their packets. Small batches make it larger.", NULL },
	{ "threaded NAPI", "context",
	  "Polls that run in a kernel thread instead of a softirq. They are counted but not timed.",
	  NULL },
	{ "busy-poll", "busy polling|SO_BUSY_POLL",
	  "Polls that a program runs from its own system calls. Its CPU is never idle, so only "
	  "full polls show that it is saturated.",
	  NULL },
	{ "XDP", "native|xdpdrv|xdp_programs|xdp_rxq_info",
	  "A BPF program that the driver runs on each packet before the kernel's stack sees it.",
	  NULL },
	{ "generic XDP", "generic|xdpgeneric|generic-xdp",
	  "XDP that runs after the kernel has built an sk_buff for the packet, which is far "
	  "slower.",
	  "Attach the program in native mode." },
	{ "action", "XDP_DROP|XDP_PASS|XDP_TX|XDP_REDIRECT|xdp_outcomes",
	  "What an XDP program decides: drop the packet, pass it to the stack, send it back out, "
	  "or redirect it to a NIC, a CPU or a socket.",
	  NULL },
	{ "exception", "XDP_ABORTED|xdp_exception",
	  "An XDP program aborted, or its action could not be carried out. The packet is lost.",
	  NULL },
	{ "redirect-error", "xdp_redirect_err",
	  "A packet was lost because its redirect failed; the errno says why.",
	  "EINVAL or ENOENT: no such target. EOPNOTSUPP: it cannot send XDP frames. EMSGSIZE: the "
	  "packet is too long. ENOMEM or ENOBUFS: an AF_XDP ring is empty or full." },
	{ "devmap-drop", "xdp_devmap_xmit",
	  "A redirected packet that the sending NIC did not take.",
	  "Check its link and its Tx ring." },
	{ "cpumap-drop", "xdp_cpumap_enqueue", "A packet redirected to a CPU whose queue was full.",
	  "Enlarge the cpumap's queues, or use more CPUs." },
	{ "BPF run time", "bpf-stats|ns_per_run|runs_per_s|run_time_ns|run_cnt",
	  "The kernel's own timing of each run of a BPF program, which --bpf-stats turns on. It "
	  "can take 60% of a small program's packet rate.",
	  NULL },
	{ "AF_XDP", "xsk|UMEM",
	  "A socket that XDP redirects packets to, in buffers (the UMEM) that the program owns.",
	  NULL },
	{ "copy mode", "copy|zero-copy",
	  "The kernel copies each packet into an AF_XDP socket's buffer. With zero copy the NIC "
	  "writes there itself.",
	  "Bind with XDP_ZEROCOPY." },
	{ "Rx full", "rx_ring_full|rx-ring-full",
	  "Packets lost because an AF_XDP socket's Rx ring was full: its program reads too late.",
	  NULL },
	{ "fill empty", "fill ring|fill_ring_empty|rx_fill_ring_empty_descs",
	  "Times that the kernel wanted a buffer and an AF_XDP socket's fill ring had none. With "
	  "zero copy this also happens without loss.",
	  "If packets are lost too, return buffers sooner and look for a leak." },
	{ "user time", "%usr|%user|%nice|user_pct",
	  "The share of a CPU's time in programs' own code. mpstat shows that of low priority "
	  "apart, as %nice.",
	  NULL },
	{ "system time", "%sys|%system|system_pct",
	  "The share of a CPU's time in the kernel, on behalf of a task.", NULL },
	{ "interrupt time", "%irq|irq_pct|intr/s",
	  "The share of a CPU's time in interrupt handlers; intr/s counts them. Many kernels do "
	  "not measure it, and show 0.",
	  NULL },
	{ "%iowait", NULL,
	  "Idle time in which a task waited for a disk. whystall counts it as idle.", NULL },
	{ "%steal", NULL,
	  "The share of a virtual CPU's time in which it was ready to run, but the host ran "
	  "something else.",
	  "Give the guest CPUs of its own." },
	{ "%guest", "%gnice", "The share of a CPU's time spent running virtual machines.", NULL },
	{ "program id", "id", "The kernel's number for a loaded BPF program, as bpftool shows it.",
	  NULL },
	{ "completion ring", NULL,
	  "Where the kernel gives an AF_XDP socket back the buffers that it has sent.", NULL },
	{ "dropped", NULL,
	  "Packets that an AF_XDP socket lost for another reason than a full Rx ring: no free "
	  "buffer, or one too small.",
	  NULL },
	{ "invalid descriptors", "rx_invalid_descs|tx_invalid_descs",
	  "Entries that a program put in an AF_XDP socket's rings, and that name no valid buffer.",
	  NULL },
};

const struct subject napi_terms = { "NAPI, XDP and AF_XDP", terms, LENGTH(terms) };
