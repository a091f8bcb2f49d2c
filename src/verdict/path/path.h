/* What the rules of the I/O path share. docs/io-path.md gives the procedure. */
#pragma once

#include "verdict/path/experiments.h"
#include "verdict/path/receiver.h"

/* The counted NIC that scores highest above 0, or NULL. */
const struct nic *worst_nic(const struct report *report, double (*score)(const struct nic *));

/* Why its counters cannot be judged by, as a clause, or NULL. */
const char *nic_doubt(struct verdict *verdict, const struct nic *nic);

/* Whether it loses enough, or pushes back with pause frames, to be at a limit. */
bool nic_is_losing(const struct nic *nic);

void add_flow_evidence(struct finding *finding, const struct nic *nic);

/* As severe as its limit. */
struct finding *path_finding(struct verdict *verdict, const char *id, enum limit limit,
			     enum confidence confidence);

static inline double nic_loss_pct(const struct nic *nic)
{
	return percent(nic_drops(&nic->figures.total), nic->figures.total.offered);
}

#define say_pps(pps) (units_scaled(pps, "pps").text)
