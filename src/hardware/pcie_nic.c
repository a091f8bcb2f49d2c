#include "hardware/pcie_nic.h"

#include <errno.h>
#include <string.h>

#define DESCRIPTOR 16
#define REGISTER 4
#define MLX5_COMPLETION 64
#define MLX5_DOORBELL 8

/* clang-format off */
#define WRITE_PACKET { "packet", PCIE_DMA_WRITE, 0, 1 }
#define READ_PACKET { "packet", PCIE_DMA_READ, 0, 1 }
#define DOORBELL(bytes, every) { "doorbell", PCIE_MMIO_WRITE, bytes, every }
#define FETCH(batch) { "descriptor fetch", PCIE_DMA_READ, DESCRIPTOR * (batch), batch }
#define WRITE_BACK(batch) { "descriptor write-back", PCIE_DMA_WRITE, DESCRIPTOR * (batch), batch }
#define COMPLETION(every) { "completion entry (CQE)", PCIE_DMA_WRITE, MLX5_COMPLETION, every }
#define INTERRUPT(every) { "interrupt", PCIE_DMA_WRITE, REGISTER, every }
#define READ_HEAD(every) { "head pointer read", PCIE_MMIO_READ, REGISTER, every }
#define STEPS(...) (const struct nic_step[]){ __VA_ARGS__, { 0 } }

/* A multi-packet work entry points to each packet with 16 bytes. */
#define MLX5_SEND STEPS(READ_PACKET, DOORBELL(MLX5_DOORBELL, 32), FETCH(32), COMPLETION(32))

const struct nic_scheme nic_schemes[SCHEME_COUNT] = {
	[SCHEME_SIMPLE] = { "simple", "a doorbell, descriptor and interrupt for every packet", {
		STEPS(WRITE_PACKET, DOORBELL(REGISTER, 1), FETCH(1), WRITE_BACK(1), INTERRUPT(1),
		      READ_HEAD(1)),
		STEPS(READ_PACKET, DOORBELL(REGISTER, 1), FETCH(1), INTERRUPT(1), READ_HEAD(1)) } },
	[SCHEME_KERNEL] = { "kernel", "batched as on an Intel 82599, with interrupts", {
		STEPS(WRITE_PACKET, DOORBELL(REGISTER, 32), FETCH(1), WRITE_BACK(1), INTERRUPT(32),
		      READ_HEAD(8)),
		STEPS(READ_PACKET, DOORBELL(REGISTER, 1), FETCH(40), WRITE_BACK(8), INTERRUPT(32),
		      READ_HEAD(1)) } },
	[SCHEME_DPDK] = { "dpdk", "batched as on an Intel 82599, and polled", {
		STEPS(WRITE_PACKET, DOORBELL(REGISTER, 32), FETCH(1), WRITE_BACK(1)),
		STEPS(READ_PACKET, DOORBELL(REGISTER, 32), FETCH(40), WRITE_BACK(8)) } },
	/* With a striding ring, one descriptor serves so many packets that it is left out. */
	[SCHEME_MLX5] = { "mlx5", "ConnectX: a 64-byte completion for every packet", {
		STEPS(WRITE_PACKET, COMPLETION(1)), MLX5_SEND } },
	[SCHEME_MLX5_COMPRESSED] = { "mlx5-compressed", "ConnectX: eight packets to a completion", {
		STEPS(WRITE_PACKET, COMPLETION(8)), MLX5_SEND } },
};
/* clang-format on */

const struct nic_scheme *nic_scheme_find(const char *name)
{
	if (strcmp(name, "batched") == 0)
		return &nic_schemes[SCHEME_KERNEL];
	for (size_t i = 0; i < SCHEME_COUNT; i++)
		if (strcmp(name, nic_schemes[i].name) == 0)
			return &nic_schemes[i];
	return NULL;
}

int nic_scheme_parse(const struct nic_scheme **scheme, const char *name, struct error *err)
{
	*scheme = nic_scheme_find(name);
	if (*scheme)
		return 0;
	error_set(err, EINVAL, "there is no NIC model '%s'", name);
	error_remedy(err, "the models are");
	for (size_t i = 0; i < SCHEME_COUNT; i++)
		error_remedy(err, "%s%s %s", err->remedy, i ? "," : "", nic_schemes[i].name);
	return -EINVAL;
}

void nic_step_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
		       const struct nic_step *step, struct packets packets)
{
	struct pcie_transfer transfer = {
		.operation = step->operation,
		.bytes = step->bytes ?: packets.bytes,
		.is_control = step->bytes,
	};

	pcie_cost_add(cost, link, transfer, packets.count / step->every);
}

void nic_steps_cost_add(struct pcie_cost *cost, const struct pcie_link *link,
			const struct nic_step *steps, struct packets packets)
{
	for (const struct nic_step *step = steps; step->name; step++)
		nic_step_cost_add(cost, link, step, packets);
}
