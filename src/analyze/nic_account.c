/*
 * A counter that exists may still be blind. A virtual function shows its port's counters as zeros,
 * the kernel's queues count nothing while DPDK takes their packets, and some versions of a driver
 * do not count an XDP action. Each shows as a stage that saw far less than the one beside it.
 */
#include "analyze/nic_account.h"

#define BLIND_SHARE 0.1	 /* a stage that sees less of the traffic than this does not count it */
#define SEEN_DROPS 0.001 /* a ring that drops this share of it is the kernel's */
#define LEAST_TRAFFIC 1000

static double get(const struct nic_view *view, const struct nic_sums *sums,
		  enum nic_quantity quantity)
{
	if (view->hidden[quantity])
		return NAN;
	return sums->known[quantity] || view->absent_is_zero[quantity] ? sums->values[quantity]
								       : NAN;
}

static double either(double first, double second)
{
	return isnan(first) ? second : first;
}

static double at_least_zero(double count)
{
	return count < 0 ? 0 : count;
}

static double counted_offered(const struct nic_view *view, const struct nic_sums *sums)
{
	return either(get(view, sums, NIC_OFFERED),
		      get(view, sums, NIC_PASSED) + get(view, sums, NIC_PORT_DROPS));
}

static double counted_delivered(const struct nic_view *view, const struct nic_sums *sums)
{
	static const enum nic_quantity actions[] = { NIC_XDP_DROPS, NIC_XDP_TX, NIC_XDP_REDIRECTS };
	double packets = get(view, sums, NIC_RECEIVED);

	for (size_t i = 0; view->driver->xdp_apart && i < LENGTH(actions); i++)
		if (!isnan(get(view, sums, actions[i])))
			packets = or_zero(packets) + get(view, sums, actions[i]);
	return packets;
}

/* What the hardware tried to put in the rings. */
static double bound_for_rings(const struct nic_view *view, const struct nic_sums *sums)
{
	double accepted = get(view, sums, NIC_ACCEPTED);

	return sums->known[NIC_ACCEPTED]
		       ? accepted
		       : counted_offered(view, sums) - get(view, sums, NIC_PORT_DROPS);
}

/* Output that lacks even the port's counts has been cut or filtered, so its gaps mean nothing. */
static void trust_gaps(struct nic_view *view, const struct nic_sums *run)
{
	bool *zero = view->absent_is_zero;

	for (const struct nic_counter *counter = view->driver->counters; counter->pattern;
	     counter++)
		if (!nic_counter_is_gauge(counter) &&
		    strncmp(counter->pattern, NIC_LINK_PREFIX, strlen(NIC_LINK_PREFIX)) != 0)
			zero[counter->quantity] = true;

	bool has_port = zero[NIC_OFFERED] || zero[NIC_PASSED];
	bool shows_port =
		run->known[NIC_OFFERED] || run->known[NIC_PASSED] || run->known[NIC_TX_WIRE_BYTES];

	/* Some versions of the others leave their packets to the kernel to count. */
	zero[NIC_RECEIVED] = has_port;
	if (nic_driver_is_generic(view->driver) || (has_port && !shows_port))
		memset(view->absent_is_zero, 0, sizeof(view->absent_is_zero));
}

static void doubt_port(struct nic_view *view, const struct nic_sums *run)
{
	static const enum nic_quantity of_port[] = { NIC_OFFERED,	NIC_PASSED,
						     NIC_PORT_DROPS,	NIC_RX_WIRE_BYTES,
						     NIC_PAUSES_SENT,	NIC_PAUSES_RECEIVED,
						     NIC_TX_WIRE_BYTES, NIC_SENT };
	double delivered = counted_delivered(view, run);

	if (delivered >= LEAST_TRAFFIC && counted_offered(view, run) < BLIND_SHARE * delivered)
		for (size_t i = 0; i < LENGTH(of_port); i++)
			view->hidden[of_port[i]] = true;
}

static void doubt_queues(struct nic_view *view, struct nic *nic, const struct nic_sums *run)
{
	static const enum nic_quantity of_queues[] = { NIC_RECEIVED, NIC_RECEIVED_BYTES,
						       NIC_XDP_DROPS, NIC_XDP_TX,
						       NIC_XDP_REDIRECTS };
	double bound = bound_for_rings(view, run), ring_drops = get(view, run, NIC_RING_DROPS);
	double expected = bound - or_zero(ring_drops), delivered = counted_delivered(view, run);
	double work = or_zero(get(view, run, NIC_QUEUE_WORK)) +
		      or_zero(get(view, run, NIC_COMPRESSED)) + or_zero(get(view, run, NIC_POLLS));

	if (isnan(delivered)) {
		nic->delivered_derived = !isnan(bound - ring_drops);
		return;
	}
	/* Where nearly all is dropped, what is left is lost in the counters' skew. */
	if (view->driver->dpdk || !(expected >= LEAST_TRAFFIC) ||
	    expected < bound * NIC_BALANCE_PCT / 100 || delivered >= BLIND_SHARE * expected)
		return;
	for (size_t i = 0; i < LENGTH(of_queues); i++)
		view->hidden[of_queues[i]] = true;
	nic->bypassed = !(ring_drops > SEEN_DROPS * bound) && work < BLIND_SHARE * expected;
	nic->delivered_derived = !nic->bypassed && !isnan(ring_drops);
	view->hidden[NIC_RING_DROPS] = view->hidden[NIC_COMPRESSED] = nic->bypassed;
}

void nic_view_init(struct nic_view *view, const struct nic_driver *driver, struct nic *nic,
		   const struct nic_sums *run)
{
	*view = (struct nic_view){ .driver = driver, .nic = nic };
	if (nic->sparse)
		trust_gaps(view, run);
	doubt_port(view, run);
	doubt_queues(view, nic, run);
	if (driver->ring_pushes_back && get(view, run, NIC_PORT_DROPS) > 0 &&
	    get(view, run, NIC_RING_DROPS) == 0)
		view->hidden[NIC_RING_DROPS] = true;
	/* Packets do not come without polls: this version of the driver does not count them. */
	view->hidden[NIC_POLLS] = view->hidden[NIC_ARMS] = nic->bypassed || !run->known[NIC_POLLS];
	nic->offered_derived =
		isnan(counted_offered(view, run)) && !isnan(nic_account(view, run).total.offered);
}

static void account_drops(const struct nic_view *view, const struct nic_sums *sums,
			  struct nic_flow *flow)
{
	flow->port_drops = get(view, sums, NIC_PORT_DROPS);
	flow->ring_drops = get(view, sums, NIC_RING_DROPS);
	flow->merged_drops = get(view, sums, NIC_ALL_DROPS);
	if (!isnan(flow->merged_drops - flow->port_drops)) {
		flow->ring_drops = at_least_zero(flow->merged_drops - flow->port_drops);
		flow->merged_drops = NAN;
	}
}

static void account_packets(const struct nic_view *view, const struct nic_sums *sums,
			    struct nic_flow *flow)
{
	bool sees_drops =
		!isnan(either(either(flow->port_drops, flow->ring_drops), flow->merged_drops));

	flow->errors = get(view, sums, NIC_ERRORS);
	flow->delivered = view->nic->delivered_derived
				  ? at_least_zero(bound_for_rings(view, sums) - flow->ring_drops)
				  : counted_delivered(view, sums);

	double explained = flow->delivered + nic_drops(flow) + or_zero(flow->errors);
	double offered = counted_offered(view, sums);

	flow->offered = either(offered, sees_drops ? explained : NAN);
	flow->unaccounted = offered - explained;
}

/* A small remainder is only the skew between counters. */
static double xdp_passes(const struct nic_view *view, const struct nic_flow *flow)
{
	double rest = flow->delivered - flow->xdp_drops - flow->xdp_tx - flow->xdp_redirects -
		      or_zero(flow->xdp_failures);

	return view->driver->xdp_apart || rest > flow->delivered * NIC_BALANCE_PCT / 100 ? rest
											 : NAN;
}

/* Some drivers leave the bytes at zero. */
static double frame_bytes(double bytes, double packets, double missing_bytes)
{
	return bytes > 0 ? ratio(bytes, packets) + missing_bytes : NAN;
}

static double bytes_of(double packets, double each)
{
	return packets == 0 ? 0 : packets * each;
}

static void account_bytes(const struct nic_view *view, const struct nic_sums *sums,
			  struct nic_figures *figures)
{
	struct nic_flow *flow = &figures->total;
	double on_wire = frame_bytes(get(view, sums, NIC_RX_WIRE_BYTES), flow->offered, 0);
	double accepted = frame_bytes(get(view, sums, NIC_ACCEPTED_BYTES),
				      get(view, sums, NIC_ACCEPTED), ETHERNET_FCS_BYTES);
	double received = frame_bytes(get(view, sums, NIC_RECEIVED_BYTES),
				      get(view, sums, NIC_RECEIVED), ETHERNET_FCS_BYTES);
	double arrived = either(flow->offered, flow->delivered);
	double speed = (double)view->nic->setup.speed_bits_per_s;

	figures->rx_frame_bytes = either(on_wire, either(accepted, received));
	figures->tx_frame_bytes = either(
		frame_bytes(get(view, sums, NIC_TX_WIRE_BYTES), flow->sent, 0),
		frame_bytes(get(view, sums, NIC_SENT_BYTES), flow->sent, ETHERNET_FCS_BYTES));
	flow->rx_bytes = bytes_of(arrived, figures->rx_frame_bytes);
	flow->tx_bytes = bytes_of(flow->sent, figures->tx_frame_bytes);
	figures->rx_wire_bits_per_s =
		ratio(8 * (flow->rx_bytes + ETHERNET_GAP_BYTES * arrived), figures->seconds);
	figures->tx_wire_bits_per_s =
		ratio(8 * (flow->tx_bytes + ETHERNET_GAP_BYTES * flow->sent), figures->seconds);
	figures->rx_wire_pct = percent(figures->rx_wire_bits_per_s, speed);
	figures->tx_wire_pct = percent(figures->tx_wire_bits_per_s, speed);
}

static double gauge_pct(const struct nic_view *view, const struct nic_sums *sums,
			enum nic_quantity quantity)
{
	double mean = ratio(get(view, sums, quantity), sums->weight);

	/* Sparse output shows only how far a gauge moved, and a steady one not at all. */
	return mean > 100 || (view->nic->sparse && mean == 0) ? NAN : mean;
}

static struct nic_flow rates_of(const struct nic_flow *total, double seconds)
{
	double figures[sizeof(*total) / sizeof(double)];
	struct nic_flow rates;

	memcpy(figures, total, sizeof(figures));
	for (size_t i = 0; i < LENGTH(figures); i++)
		figures[i] = ratio(figures[i], seconds);
	memcpy(&rates, figures, sizeof(rates));
	return rates;
}

struct nic_figures nic_account(const struct nic_view *view, const struct nic_sums *sums)
{
	struct nic_figures figures = {
		.start_ns = sums->start_ns,
		.seconds = seconds(sums->span_ns),
		.total = {
			.sent = get(view, sums, NIC_SENT),
			.tx_full = get(view, sums, NIC_TX_FULL),
			.pauses_sent = get(view, sums, NIC_PAUSES_SENT),
			.pauses_received = get(view, sums, NIC_PAUSES_RECEIVED),
			.pcie_stall_events = get(view, sums, NIC_PCIE_STALL_EVENTS),
			.pcie_drops = get(view, sums, NIC_PCIE_DROPS),
			.pcie_signal_errors = get(view, sums, NIC_PCIE_SIGNAL_ERRORS),
			.over_allowance = get(view, sums, NIC_OVER_ALLOWANCE),
			.alloc_failures = get(view, sums, NIC_ALLOC_FAILURES),
			.polls = get(view, sums, NIC_POLLS),
			.arms = get(view, sums, NIC_ARMS),
			.xdp_drops = get(view, sums, NIC_XDP_DROPS),
			.xdp_tx = get(view, sums, NIC_XDP_TX),
			.xdp_redirects = get(view, sums, NIC_XDP_REDIRECTS),
			.xdp_failures = get(view, sums, NIC_XDP_FAILURES),
			.compressed = get(view, sums, NIC_COMPRESSED),
		},
		.pcie_write_stall_pct = gauge_pct(view, sums, NIC_PCIE_WRITE_STALL),
		.pcie_read_stall_pct = gauge_pct(view, sums, NIC_PCIE_READ_STALL),
	};

	account_drops(view, sums, &figures.total);
	account_packets(view, sums, &figures.total);
	account_bytes(view, sums, &figures);
	figures.total.xdp_passes = xdp_passes(view, &figures.total);
	figures.per_s = rates_of(&figures.total, figures.seconds);
	return figures;
}
