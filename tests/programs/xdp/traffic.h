/* What traffic.c and its XDP program agree on. */
#pragma once

#define TRAFFIC_ETHER_TYPE 0x88b5 /* set aside for experiments */

/* The byte after a frame's Ethernet header says what the program is to do with it. */
enum fate {
	FATE_DROP,
	FATE_DROP_SLOWLY,
	FATE_PASS,
	FATE_BOUNCE,
	FATE_ABORT,
	FATE_TO_NOWHERE,
	FATE_TO_DEVICE,
	FATE_TO_CPU,
	FATE_TO_SOCKET,
};
