/* docs/nics.md says how to add a driver. */
#include "hardware/nic_drivers.h"

#include "base/array.h"

/* clang-format off */
#define MARKS(...) .marks = (const char *const[]){ __VA_ARGS__, NULL }
#define NO_MARKS .marks = (const char *const[]){ NULL }
#define COUNTERS(...) .counters = (const struct nic_counter[]){ __VA_ARGS__, { 0 } }
#define NO_COUNTERS .counters = (const struct nic_counter[]){ { 0 } }
#define LINK NIC_LINK_PREFIX

const struct nic_counter nic_kernel_counters[] = {
	{ LINK "rx_packets", NIC_RECEIVED, 9 },
	{ LINK "rx_bytes", NIC_RECEIVED_BYTES, 9 },
	{ LINK "tx_packets", NIC_SENT, 9 },
	{ LINK "tx_bytes", NIC_SENT_BYTES, 9 },
	{ 0 },
};

const struct nic_counter nic_dpdk_counters[] = {
	{ "rx_good_packets", NIC_RECEIVED, 8 },
	{ "rx_q#_packets", NIC_RECEIVED, 9 },
	{ "rx_good_bytes", NIC_RECEIVED_BYTES, 8 },
	{ "rx_missed_errors", NIC_ALL_DROPS, 8 },
	{ "rx_errors", NIC_ERRORS, 8 },
	{ "rx_mbuf_allocation_errors", NIC_ALLOC_FAILURES, 8 },
	{ "tx_good_packets", NIC_SENT, 8 },
	{ "tx_good_bytes", NIC_SENT_BYTES, 8 },
	{ 0 },
};

#define MLX5_PCIE						\
	{ "outbound_pci_stalled_wr", NIC_PCIE_WRITE_STALL, 1 },	\
	{ "outbound_pci_stalled_rd", NIC_PCIE_READ_STALL, 1 },	\
	{ "outbound_pci_stalled_wr_events", NIC_PCIE_STALL_EVENTS, 1 }, \
	{ "outbound_pci_stalled_rd_events", NIC_PCIE_STALL_EVENTS, 1 }, \
	{ "outbound_pci_buffer_overflow", NIC_PCIE_DROPS, 1 },	\
	{ "rx_pci_signal_integrity", NIC_PCIE_SIGNAL_ERRORS, 1 }, \
	{ "tx_pci_signal_integrity", NIC_PCIE_SIGNAL_ERRORS, 1 }

#define BNXT_PORT						\
	{ "rx_total_frames", NIC_OFFERED, 1 },			\
	{ "rx_bytes", NIC_RX_WIRE_BYTES, 1 },			\
	{ "rx_discard_packets_cos#", NIC_PORT_DROPS, 1 },	\
	{ "rx_stat_discard", NIC_PORT_DROPS, 2 },		\
	{ "rx_fcs_err_frames", NIC_ERRORS, 1 },			\
	{ "tx_total_frames", NIC_SENT, 1 },			\
	{ "tx_bytes", NIC_TX_WIRE_BYTES, 1 },			\
	{ "tx_pause_frames", NIC_PAUSES_SENT, 1 },		\
	{ "tx_pfc_frames", NIC_PAUSES_SENT, 1 },		\
	{ "rx_pause_frames", NIC_PAUSES_RECEIVED, 1 },		\
	{ "rx_pfc_frames", NIC_PAUSES_RECEIVED, 1 }

#define ENA_ALLOWANCES						\
	{ "bw_in_allowance_exceeded", NIC_OVER_ALLOWANCE, 1 },	\
	{ "bw_out_allowance_exceeded", NIC_OVER_ALLOWANCE, 1 },	\
	{ "pps_allowance_exceeded", NIC_OVER_ALLOWANCE, 1 },	\
	{ "conntrack_allowance_exceeded", NIC_OVER_ALLOWANCE, 1 }, \
	{ "linklocal_allowance_exceeded", NIC_OVER_ALLOWANCE, 1 }

/* What i40e and ice count for the interface, as against the port. */
#define INTEL_FUNCTION						\
	{ "rx_unicast", NIC_ACCEPTED, 1 },			\
	{ "rx_multicast", NIC_ACCEPTED, 1 },			\
	{ "rx_broadcast", NIC_ACCEPTED, 1 },			\
	{ "rx_dropped", NIC_RING_DROPS, 2 },			\
	{ "rx_alloc_fail", NIC_ALLOC_FAILURES, 1 },		\
	{ "rx_pg_alloc_fail", NIC_ALLOC_FAILURES, 1 }

#define INTEL_DPDK_PAUSES					\
	{ "tx_xoff_packets", NIC_PAUSES_SENT, 1 },		\
	{ "rx_xoff_packets", NIC_PAUSES_RECEIVED, 1 }

/* These are the port's, so what else rx_missed_errors holds was dropped at the rings. */
#define INTEL_DPDK_PORT						\
	{ "rx_unicast_packets", NIC_OFFERED, 1 },		\
	{ "rx_multicast_packets", NIC_OFFERED, 1 },		\
	{ "rx_broadcast_packets", NIC_OFFERED, 1 },		\
	{ "rx_dropped_packets", NIC_PORT_DROPS, 1 }

const struct nic_driver nic_drivers[] = {
	{ "mlx5", "mlx5_core", .xdp_apart = true,
	  MARKS("*_packets_phy", "*_bytes_phy", "*_discards_phy", "*_ctrl_phy", "rx_out_of_buffer",
		"outbound_pci_*", "rx_vport_*", "tx_vport_*", "ch#_poll", "rx#_cache_reuse"),
	  COUNTERS(
		{ "rx_packets_phy", NIC_OFFERED, 1 },
		{ "rx_bytes_phy", NIC_RX_WIRE_BYTES, 1 },
		{ "rx_discards_phy", NIC_PORT_DROPS, 1 },
		{ "rx_prio#_discards", NIC_PORT_DROPS, 2 },
		{ "rx_crc_errors_phy", NIC_ERRORS, 1 },
		{ "rx_vport_unicast_packets", NIC_ACCEPTED, 1 },
		{ "rx_vport_multicast_packets", NIC_ACCEPTED, 1 },
		{ "rx_vport_broadcast_packets", NIC_ACCEPTED, 1 },
		{ "rx_vport_unicast_bytes", NIC_ACCEPTED_BYTES, 1 },
		{ "rx_vport_multicast_bytes", NIC_ACCEPTED_BYTES, 1 },
		{ "rx_vport_broadcast_bytes", NIC_ACCEPTED_BYTES, 1 },
		{ "rx_out_of_buffer", NIC_RING_DROPS, 1 },
		{ "rx_packets", NIC_RECEIVED, 1 },
		{ "rx_xsk_packets", NIC_RECEIVED, 1 },
		{ "rx#_packets", NIC_RECEIVED, 2 },
		{ "rx#_xsk_packets", NIC_RECEIVED, 2 },
		{ "rx_xdp_drop", NIC_XDP_DROPS, 1 },
		{ "rx_xsk_xdp_drop", NIC_XDP_DROPS, 1 },
		{ "rx#_xdp_drop", NIC_XDP_DROPS, 2 },
		{ "rx#_xsk_xdp_drop", NIC_XDP_DROPS, 2 },
		{ "rx_xdp_redirect", NIC_XDP_REDIRECTS, 1 },
		{ "rx_xsk_xdp_redirect", NIC_XDP_REDIRECTS, 1 },
		{ "rx#_xdp_redirect", NIC_XDP_REDIRECTS, 2 },
		{ "rx#_xsk_xdp_redirect", NIC_XDP_REDIRECTS, 2 },
		{ "rx_xdp_tx_xmit", NIC_XDP_TX, 1 },
		{ "rx_xdp_tx", NIC_XDP_TX, 1 },
		{ "rx#_xdp_tx_xmit", NIC_XDP_TX, 2 },
		{ "rx#_xdp_tx", NIC_XDP_TX, 2 },
		{ "rx_xdp_tx_full", NIC_TX_FULL, 1 },
		{ "tx_xdp_full", NIC_TX_FULL, 1 },
		{ "rx#_xdp_tx_full", NIC_TX_FULL, 2 },
		{ "tx#_xdp_full", NIC_TX_FULL, 2 },
		{ "rx_cache_reuse", NIC_QUEUE_WORK, 1 },
		{ "rx_cache_empty", NIC_QUEUE_WORK, 1 },
		{ "rx_cache_busy", NIC_QUEUE_WORK, 1 },
		{ "rx_cqe_compress_pkts", NIC_COMPRESSED, 1 },
		{ "rx_buff_alloc_err", NIC_ALLOC_FAILURES, 1 },
		{ "ch_poll", NIC_POLLS, 1 },
		{ "ch#_poll", NIC_POLLS, 2 },
		{ "ch_arm", NIC_ARMS, 1 },
		{ "ch#_arm", NIC_ARMS, 2 },
		{ "tx_packets_phy", NIC_SENT, 1 },
		{ "tx_vport_unicast_packets", NIC_SENT, 2 },
		{ "tx_bytes_phy", NIC_TX_WIRE_BYTES, 1 },
		{ "tx_pause_ctrl_phy", NIC_PAUSES_SENT, 1 },
		{ "rx_pause_ctrl_phy", NIC_PAUSES_RECEIVED, 1 },
		{ "pci_bw_inbound_high", NIC_PCIE_STALL_EVENTS, 1 },
		{ "pci_bw_outbound_high", NIC_PCIE_STALL_EVENTS, 1 },
		MLX5_PCIE) },
	{ "ice", "ice", .lags = true, MARKS("*.nic"),
	  COUNTERS(
		{ "rx_unicast.nic", NIC_OFFERED, 1 },
		{ "rx_multicast.nic", NIC_OFFERED, 1 },
		{ "rx_broadcast.nic", NIC_OFFERED, 1 },
		{ "rx_bytes.nic", NIC_RX_WIRE_BYTES, 1 },
		{ "rx_dropped.nic", NIC_PORT_DROPS, 1 },
		{ "rx_queue_#_packets", NIC_RECEIVED, 1 },
		{ "rx_queue_#_bytes", NIC_RECEIVED_BYTES, 1 },
		{ "tx_unicast.nic", NIC_SENT, 1 },
		{ "tx_multicast.nic", NIC_SENT, 1 },
		{ "tx_broadcast.nic", NIC_SENT, 1 },
		{ "tx_bytes.nic", NIC_TX_WIRE_BYTES, 1 },
		{ "link_xoff_tx.nic", NIC_PAUSES_SENT, 1 },
		{ "link_xoff_rx.nic", NIC_PAUSES_RECEIVED, 1 },
		INTEL_FUNCTION) },
	/* Its rx_packets is left out: some versions count packets that XDP sends in it. */
	{ "i40e", "i40e", .lags = true, MARKS("port.*"),
	  COUNTERS(
		{ "port.rx_unicast", NIC_OFFERED, 1 },
		{ "port.rx_multicast", NIC_OFFERED, 1 },
		{ "port.rx_broadcast", NIC_OFFERED, 1 },
		{ "port.rx_bytes", NIC_RX_WIRE_BYTES, 1 },
		{ "port.rx_discards", NIC_PORT_DROPS, 1 },
		{ "port.rx_dropped", NIC_PORT_DROPS, 2 },
		{ "rx_missed_errors", NIC_RING_DROPS, 1 },
		{ "rx-#.packets", NIC_RECEIVED, 1 },
		{ "rx-#.rx_packets", NIC_RECEIVED, 1 },
		{ "rx-#.bytes", NIC_RECEIVED_BYTES, 1 },
		{ "port.tx_unicast", NIC_SENT, 1 },
		{ "port.tx_multicast", NIC_SENT, 1 },
		{ "port.tx_broadcast", NIC_SENT, 1 },
		{ "port.tx_bytes", NIC_TX_WIRE_BYTES, 1 },
		{ "port.link_xoff_tx", NIC_PAUSES_SENT, 1 },
		{ "port.link_xoff_rx", NIC_PAUSES_RECEIVED, 1 },
		INTEL_FUNCTION) },
	{ "ixgbe", "ixgbe", .ring_pushes_back = true,
	  MARKS("*_pkts_nic", "*_bytes_nic", "rx_no_dma_resources"),
	  COUNTERS(
		{ "rx_pkts_nic", NIC_PASSED, 1 },
		{ "rx_bytes_nic", NIC_RX_WIRE_BYTES, 1 },
		{ "rx_missed_errors", NIC_PORT_DROPS, 1 },
		{ "rx_no_dma_resources", NIC_RING_DROPS, 1 },
		{ "rx_packets", NIC_RECEIVED, 1 },
		{ "rx_queue_#_packets", NIC_RECEIVED, 2 },
		{ "rx_bytes", NIC_RECEIVED_BYTES, 1 },
		{ "alloc_rx_page_failed", NIC_ALLOC_FAILURES, 1 },
		{ "alloc_rx_buff_failed", NIC_ALLOC_FAILURES, 1 },
		{ "tx_pkts_nic", NIC_SENT, 1 },
		{ "tx_bytes_nic", NIC_TX_WIRE_BYTES, 1 },
		{ "tx_flow_control_xoff", NIC_PAUSES_SENT, 1 },
		{ "rx_flow_control_xoff", NIC_PAUSES_RECEIVED, 1 }) },
	{ "bnxt", "bnxt_en", .lags = true,
	  MARKS("[#]: rx_ucast_packets", "[#]: tx_ucast_packets", "[#]: rx_discards",
		"rx_total_discard_pkts", "rx_stat_discard", "rx_64b_frames"),
	  COUNTERS(
		{ "[#]: rx_discards", NIC_RING_DROPS, 1 },
		{ "rx_total_discard_pkts", NIC_RING_DROPS, 2 },
		{ "rx_total_ring_discards", NIC_RING_DROPS, 3 },
		{ "[#]: rx_ucast_packets", NIC_RECEIVED, 1 },
		{ "[#]: rx_mcast_packets", NIC_RECEIVED, 1 },
		{ "[#]: rx_bcast_packets", NIC_RECEIVED, 1 },
		BNXT_PORT) },
	{ "ena", "ena", MARKS("*_allowance_exceeded", "queue_#_rx_cnt", "queue_#_tx_cnt"),
	  COUNTERS(
		{ LINK "rx_dropped", NIC_ALL_DROPS, 1 },
		{ "queue_#_rx_cnt", NIC_RECEIVED, 1 },
		{ "queue_#_rx_bytes", NIC_RECEIVED_BYTES, 1 },
		{ "queue_#_rx_page_alloc_fail", NIC_ALLOC_FAILURES, 1 },
		{ "queue_#_rx_skb_alloc_fail", NIC_ALLOC_FAILURES, 1 },
		{ "queue_#_rx_xdp_drop", NIC_XDP_DROPS, 1 },
		{ "queue_#_rx_xdp_tx", NIC_XDP_TX, 1 },
		{ "queue_#_rx_xdp_redirect", NIC_XDP_REDIRECTS, 1 },
		{ "queue_#_tx_cnt", NIC_SENT, 1 },
		{ "queue_#_tx_bytes", NIC_SENT_BYTES, 1 },
		ENA_ALLOWANCES) },
	/* The guest does not see what the host drops. Its own "drops" were delivered first. */
	{ "virtio", "virtio_net", MARKS("*_kicks"),
	  COUNTERS(
		{ "rx_queue_#_packets", NIC_RECEIVED, 1 },
		{ "rx_queue_#_bytes", NIC_RECEIVED_BYTES, 1 },
		{ "rx_queue_#_xdp_drops", NIC_XDP_DROPS, 1 },
		{ "rx#_xdp_drops", NIC_XDP_DROPS, 1 },
		{ "rx_queue_#_xdp_tx", NIC_XDP_TX, 1 },
		{ "rx#_xdp_tx", NIC_XDP_TX, 1 },
		{ "rx_queue_#_xdp_redirects", NIC_XDP_REDIRECTS, 1 },
		{ "rx#_xdp_redirects", NIC_XDP_REDIRECTS, 1 },
		{ "tx_queue_#_packets", NIC_SENT, 1 },
		{ "tx_queue_#_bytes", NIC_SENT_BYTES, 1 },
		{ "tx_queue_#_xdp_tx_drops", NIC_TX_FULL, 1 },
		{ "tx#_xdp_tx_drops", NIC_TX_FULL, 1 }) },
	/* What finds its ring full is counted by the other end, which sent it. */
	{ "veth", "veth", MARKS("peer_ifindex", "rx_queue_#_xdp_bytes", "tx_queue_#_xdp_xmit"),
	  COUNTERS(
		{ LINK "peer_tx_dropped", NIC_RING_DROPS, 1 },
		{ "rx_queue_#_xdp_packets", NIC_RECEIVED, 10 },
		{ "rx_queue_#_xdp_bytes", NIC_RECEIVED_BYTES, 10 },
		{ "rx_queue_#_xdp_drops", NIC_XDP_DROPS, 1 },
		{ "rx_queue_#_drops", NIC_XDP_FAILURES, 1 },
		{ "rx_queue_#_xdp_tx", NIC_XDP_TX, 1 },
		{ "rx_queue_#_xdp_redirect", NIC_XDP_REDIRECTS, 1 },
		{ "rx_queue_#_xdp_tx_errors", NIC_TX_FULL, 1 },
		{ "tx_queue_#_xdp_xmit_errors", NIC_TX_FULL, 1 }) },
	{ "generic", "", NO_MARKS,
	  COUNTERS(
		{ LINK "rx_missed_errors", NIC_ALL_DROPS, 1 },
		{ "rx_missed_errors", NIC_ALL_DROPS, 2 },
		{ LINK "rx_crc_errors", NIC_ERRORS, 1 },
		{ "rx_packets", NIC_RECEIVED, 10 },
		{ "rx_queue_#_packets", NIC_RECEIVED, 11 },
		{ "rx-#.packets", NIC_RECEIVED, 11 },
		{ "rx_bytes", NIC_RECEIVED_BYTES, 10 },
		{ "tx_packets", NIC_SENT, 10 },
		{ "tx_bytes", NIC_SENT_BYTES, 10 }) },

	{ "mlx5", "net_mlx5", .dpdk = true, MARKS("rx_phy_packets", "rx_out_of_buffer"),
	  COUNTERS(
		{ "rx_phy_packets", NIC_OFFERED, 1 },
		{ "rx_phy_bytes", NIC_RX_WIRE_BYTES, 1 },
		{ "rx_phy_discard_packets", NIC_PORT_DROPS, 1 },
		{ "rx_missed_errors", NIC_RING_DROPS, 1 },
		MLX5_PCIE) },
	{ "ice", "net_ice", .dpdk = true, MARKS("rx_mac_short_pkt_dropped"),
	  COUNTERS(INTEL_DPDK_PORT, INTEL_DPDK_PAUSES) },
	{ "i40e", "net_i40e", .dpdk = true, MARKS("rx_flow_director_atr_match_packets"),
	  COUNTERS(INTEL_DPDK_PORT, INTEL_DPDK_PAUSES) },
	{ "ixgbe", "net_ixgbe", .dpdk = true, .ring_pushes_back = true,
	  MARKS("flow_director_added_filters"),
	  COUNTERS(
		{ "rx_missed_errors", NIC_PORT_DROPS, 1 },
		{ "rx_q#_errors", NIC_RING_DROPS, 1 },
		INTEL_DPDK_PAUSES) },
	{ "bnxt", "net_bnxt", .dpdk = true, MARKS("rx_stat_discard"),
	  COUNTERS({ "rx_missed_errors", NIC_RING_DROPS, 1 }, BNXT_PORT) },
	{ "ena", "net_ena", .dpdk = true, MARKS("wd_expired"), COUNTERS(ENA_ALLOWANCES) },
	{ "virtio", "net_virtio", .dpdk = true, MARKS("rx_q#_undersize_packets"),
	  NO_COUNTERS },
	{ "generic", "", .dpdk = true, NO_MARKS, NO_COUNTERS },
};
/* clang-format on */

const size_t nic_driver_count = LENGTH(nic_drivers);
