/* In a counter's name, # stands for the number of a queue or a priority. */
#include "base/array.h"
#include "glossary/glossary.h"

static const struct term terms[] = {
	{ "offered",
	  "offered_pps|rx_packets_phy|rx_phy_packets|rx_total_frames|port.rx_unicast|"
	  "port.rx_multicast|port.rx_broadcast|rx_unicast.nic|rx_multicast.nic|rx_broadcast.nic|"
	  "rx_unicast_packets|rx_multicast_packets|rx_broadcast_packets",
	  "Packets that arrived at the NIC's port from the wire, whether or not they were then "
	  "dropped. Intel's drivers count them by kind of address.",
	  NULL },
	{ "port drops",
	  "port_drop_pps|rx_discards_phy|rx_prio#_discards|rx_phy_discard_packets|"
	  "port.rx_discards|port.rx_dropped|rx_dropped.nic|rx_dropped_packets|rx_stat_discard|"
	  "rx_discard_packets_cos#",
	  "Packets dropped because the NIC's own buffer was full: it could not move them to "
	  "memory as fast as they came. This rises whether the CPU, PCIe or the NIC is the "
	  "limit, so alone it proves none of them.",
	  "Look at ring drops first: a full ring backs up into the port. With none, suspect PCIe "
	  "or the NIC's own packet rate." },
	{ "ring drops",
	  "ring_drop_pps|rx_out_of_buffer|rx_no_dma_resources|[#]: rx_discards|"
	  "rx_total_discard_pkts|rx_total_ring_discards|rx_q#_errors|link.peer_tx_dropped",
	  "Packets dropped because their receive ring had no free descriptor: software had not "
	  "emptied it in time. On veth, what the other end could not hand over.",
	  "Software is the limit or is held up: add a core and a queue, or make each packet "
	  "cheaper. If the CPU is mostly idle, enlarge the ring (ethtool -G)." },
	{ "merged drops", "merged_drop_pps",
	  "Drops at the port and at the ring that the driver counts as one.",
	  "Watch the CPU or the polls: saturated means the ring." },
	{ "rx_missed_errors", "imissed|link.rx_missed_errors",
	  "Packets that the NIC dropped, but where depends on the driver. In the kernel it is "
	  "the ring on mlx5, i40e and bnxt, and the port on ixgbe and ice. In DPDK (imissed) it "
	  "is the ring on mlx5 and bnxt, the port on ixgbe, and both on i40e, ice and ena.",
	  "Let whystall split it: record --nic IFACE, or record the DPDK program." },
	{ "rx_dropped", "link.rx_dropped",
	  "In `ethtool -S` on ice and older i40e, ring drops. In `ip -s link`, what the device "
	  "dropped on ena, and on any NIC also packets that the kernel received and had no use "
	  "for.",
	  NULL },
	{ "delivered",
	  "delivered_pps|rx_good_packets|rx_q#_packets|rx_queue_#_packets|rx-#.packets|"
	  "rx-#.rx_packets|queue_#_rx_cnt|[#]: rx_ucast_packets|[#]: rx_mcast_packets|"
	  "[#]: rx_bcast_packets|rx_queue_#_xdp_packets",
	  "Packets that reached software, in all or on one queue, whatever XDP then did with them.",
	  NULL },
	{ "rx_packets", "link.rx_packets|rx#_packets|rx_xsk_packets|rx#_xsk_packets",
	  "Packets that the driver received. On mlx5 it leaves out those that XDP dropped, sent "
	  "or redirected, and the xsk counters are for queues bound to AF_XDP.",
	  NULL },
	{ "rx_pkts_nic", NULL,
	  "On ixgbe, packets that got past the port's buffer. Ring drops are among them; port "
	  "drops are not.",
	  NULL },
	{ "rx_vport_unicast_packets",
	  "rx_vport_multicast_packets|rx_vport_broadcast_packets|rx_unicast|rx_multicast|"
	  "rx_broadcast",
	  "Packets that got past the port and were addressed to this interface. Ring drops are "
	  "among them.",
	  NULL },
	{ "rx_vport_unicast_bytes", "rx_vport_multicast_bytes|rx_vport_broadcast_bytes",
	  "The bytes, without the FCS, of packets that got past the port and were addressed to "
	  "this interface.",
	  NULL },
	{ "unaccounted", "unaccounted_pps|balanced",
	  "Offered packets that no counter of drops or deliveries explains. Within 2% the books "
	  "balance.",
	  "Look for frames addressed to others, virtual functions that share the port, or "
	  "counters left out of a paste." },
	{ "rx_bytes_phy", "rx_phy_bytes|port.rx_bytes|rx_bytes.nic|rx_bytes_nic",
	  "The bytes that arrived at the port, with each frame's FCS and with the frames that "
	  "were then dropped.",
	  NULL },
	{ "rx_bytes",
	  "link.rx_bytes|rx_good_bytes|rx_queue_#_bytes|rx-#.bytes|queue_#_rx_bytes|"
	  "rx_queue_#_xdp_bytes",
	  "The bytes of delivered packets, without the FCS. On bnxt, rx_bytes is all that "
	  "arrived at the port.",
	  NULL },
	{ "damaged frames",
	  "error_pps|rx_errors|rx_crc_errors_phy|rx_fcs_err_frames|link.rx_crc_errors",
	  "Frames that arrived with a wrong checksum or length.",
	  "Check the cable, the optics and the FEC setting." },
	{ "sent",
	  "sent_pps|tx_packets|link.tx_packets|tx_packets_phy|tx_vport_unicast_packets|"
	  "tx_pkts_nic|tx_total_frames|port.tx_unicast|port.tx_multicast|port.tx_broadcast|"
	  "tx_unicast.nic|tx_multicast.nic|tx_broadcast.nic|queue_#_tx_cnt|tx_queue_#_packets|"
	  "tx_good_packets",
	  "Packets that the NIC transmitted.", NULL },
	{ "tx_bytes",
	  "link.tx_bytes|tx_bytes_phy|port.tx_bytes|tx_bytes.nic|tx_bytes_nic|queue_#_tx_bytes|"
	  "tx_queue_#_bytes|tx_good_bytes",
	  "The bytes transmitted. The port's own counters (phy, port and nic) include each "
	  "frame's FCS.",
	  NULL },
	{ "wire utilisation",
	  "rx_wire_pct|tx_wire_pct|rx_wire_bits_per_s|tx_wire_bits_per_s|line rate",
	  "How full the Ethernet link is in one direction. Each frame takes its bytes, its "
	  "4-byte FCS, and 20 bytes of preamble and gap.",
	  "At 98% with no drops, only a faster link carries more." },
	{ "Tx ring full",
	  "tx_full_pps|rx_xdp_tx_full|rx#_xdp_tx_full|tx_xdp_full|tx#_xdp_full|"
	  "tx_queue_#_xdp_tx_drops|tx#_xdp_tx_drops|rx_queue_#_xdp_tx_errors|"
	  "tx_queue_#_xdp_xmit_errors|tx_full",
	  "Packets that XDP wanted to send and had to drop, because the transmit ring had no "
	  "room.",
	  "Check the outgoing link's speed and pause frames, and spread the traffic over more "
	  "queues." },
	{ "pause frames sent",
	  "pauses_sent_per_s|tx_pause_ctrl_phy|port.link_xoff_tx|link_xoff_tx.nic|"
	  "tx_flow_control_xoff|tx_xoff_packets|tx_pause_frames|tx_pfc_frames",
	  "The NIC asked the sender to stop for a moment, because its buffer was filling. The "
	  "loss moves to the sender or the switch, and no drop shows here.",
	  "Treat it as drops. To see where they fall, turn it off: ethtool -A IFACE rx off tx "
	  "off." },
	{ "pause frames received",
	  "pauses_received_per_s|rx_pause_ctrl_phy|port.link_xoff_rx|link_xoff_rx.nic|"
	  "rx_flow_control_xoff|rx_xoff_packets|rx_pause_frames|rx_pfc_frames",
	  "The other end asked this NIC to stop sending for a moment.",
	  "The limit is at the receiver or the switch." },
	{ "outbound_pci_stalled_wr",
	  "outbound_pci_stalled_rd|pcie_write_stall_pct|pcie_read_stall_pct",
	  "The percentage of the last second in which an mlx5 NIC wanted to write to memory (wr) "
	  "or read from it (rd) and had no PCIe credits. It is a level, not a count. "
	  "ethtool_stats.pl shows only how far it moved.",
	  "If the link is not full, look behind it: the IOMMU, memory on the other socket, or "
	  "busy DRAM." },
	{ "outbound_pci_stalled_wr_events",
	  "outbound_pci_stalled_rd_events|pcie_stall_events_per_s|pci_bw_inbound_high|"
	  "pci_bw_outbound_high",
	  "The seconds in which an mlx5 NIC lacked PCIe credits for over 30% of the time. The "
	  "pci_bw counters rise each time that its PCIe link becomes congested.",
	  "With port drops and no ring drops, PCIe is the likely limit." },
	{ "outbound_pci_buffer_overflow", "pcie_drop_pps",
	  "Packets that an mlx5 NIC dropped because its buffer towards PCIe overflowed.",
	  "Check the link's speed and width with `whystall check`." },
	{ "rx_pci_signal_integrity", "tx_pci_signal_integrity|pcie_signal_errors_per_s",
	  "How often the PCIe link had to recover from errors. A few at boot are usual.",
	  "If it keeps rising, reseat the card or try another slot." },
	{ "allowance",
	  "over_allowance_pps|bw_in_allowance_exceeded|bw_out_allowance_exceeded|"
	  "pps_allowance_exceeded|conntrack_allowance_exceeded|linklocal_allowance_exceeded",
	  "Packets that AWS queued or dropped because the instance passed its quota of "
	  "bandwidth, packets a second, tracked connections or requests to local services.",
	  "Smooth out bursts, or use a larger instance: nothing on the host is the limit." },
	{ "allocation failures",
	  "alloc_failures_per_s|rx_alloc_fail|rx_pg_alloc_fail|rx_buff_alloc_err|"
	  "alloc_rx_page_failed|alloc_rx_buff_failed|queue_#_rx_page_alloc_fail|"
	  "queue_#_rx_skb_alloc_fail|rx_mbuf_allocation_errors|rx_nombuf",
	  "Tries to get a buffer for a receive ring that failed. They are tries, not packets.",
	  "In DPDK, enlarge the mbuf pool; with AF_XDP, refill the fill ring sooner; otherwise "
	  "memory is short." },
	{ "ch_poll", "ch#_poll|packets a poll",
	  "How often NAPI polled an mlx5 channel. A poll takes at most 64 packets.",
	  "64 packets a poll and no ch_arm mean that the queue's CPU is saturated." },
	{ "ch_arm", "ch#_arm|arms_per_s|polls that finish",
	  "How often a poll emptied an mlx5 channel and turned its interrupt back on, which "
	  "shows that its CPU had time to spare.",
	  NULL },
	{ "rx_xdp_drop",
	  "rx#_xdp_drop|rx_xsk_xdp_drop|rx#_xsk_xdp_drop|queue_#_rx_xdp_drop|"
	  "rx_queue_#_xdp_drops|rx#_xdp_drops",
	  "Packets that the XDP program dropped, and on mlx5 also those that it failed to send "
	  "or redirect. They count as delivered.",
	  NULL },
	{ "rx_queue_#_drops", "XDP failures",
	  "On veth, packets that the XDP program meant to send or redirect, and could not.", NULL },
	{ "rx_xdp_tx_xmit",
	  "rx#_xdp_tx_xmit|rx_xdp_tx|rx#_xdp_tx|queue_#_rx_xdp_tx|rx_queue_#_xdp_tx",
	  "Packets that the XDP program sent back out of the same NIC.", NULL },
	{ "rx_xdp_redirect",
	  "rx#_xdp_redirect|rx_xsk_xdp_redirect|rx#_xsk_xdp_redirect|queue_#_rx_xdp_redirect|"
	  "rx_queue_#_xdp_redirects|rx#_xdp_redirects|rx_queue_#_xdp_redirect",
	  "Packets that the XDP program passed to another NIC, another CPU or an AF_XDP socket.",
	  NULL },
	{ "rx_cache_reuse", "rx_cache_empty|rx_cache_busy",
	  "Receive buffers that an older mlx5 driver took from its page cache (reuse), or had to "
	  "allocate (empty and busy).",
	  NULL },
	{ "CQE compression",
	  "rx_cqe_compress|rx_cqe_compress_pkts|compressed_pps|rxq_cqe_comp_en|compressed_pct",
	  "An mlx5 NIC writes a 64-byte completion (CQE) for each packet. With compression "
	  "several share one, which saves PCIe bandwidth and costs a little CPU.",
	  "If PCIe limits small packets: ethtool --set-priv-flags IFACE rx_cqe_compress on." },
	{ "striding RQ", "rx_striding_rq|mprq_en",
	  "An mlx5 receive ring in which one descriptor holds many packets, so that the NIC "
	  "reads fewer descriptors over PCIe.",
	  NULL },
	{ "coalescing", "rx_coalesce_us|rx_coalesce_frames|adaptive_rx|rx-usecs",
	  "How long, or for how many packets, the NIC waits before it interrupts.",
	  "Less gives lower latency, and more interrupts: ethtool -C." },
	{ "Rx ring", "rx_ring|rx_ring_max|tx_ring|tx_ring_max|Tx ring",
	  "A queue's circle of descriptors, each naming a buffer for one packet. A larger one "
	  "rides out longer stalls, and takes more of the cache.",
	  NULL },
	{ "frame size", "rx_frame_bytes|tx_frame_bytes|size_bytes",
	  "The bytes of a frame with its 4-byte FCS; in a report, their mean. In `whystall "
	  "pcie`, the size of a transfer or a frame.",
	  NULL },
	{ "link speed", "speed_bits_per_s",
	  "The rate of the Ethernet link, as the driver or --speed gave it.", NULL },
	{ "MTU", NULL, "The largest packet that an interface takes, without its Ethernet header.",
	  NULL },
	{ "resets", NULL,
	  "Times that a NIC's counters went backwards, as when its rings are resized. The counts "
	  "of those spans are left out.",
	  NULL },
	{ "tx_errors", NULL, "Packets that a DPDK port took and failed to send: its oerrors.",
	  NULL },
};

const struct subject nic_terms = { "NIC counters", terms, LENGTH(terms) };
