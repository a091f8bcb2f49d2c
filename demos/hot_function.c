/* A packet loop in which one step costs several times as much as the rest together. */
#include <stdint.h>

#include "scenario.h"

#define PACKET_BYTES 512
#define ROUTE_COUNT 1024
#define CRC32_POLYNOMIAL 0xedb88320

struct packet {
	uint8_t bytes[PACKET_BYTES];
	uint32_t checksum;
	uint32_t route;
};

static volatile uint32_t routes[ROUTE_COUNT];

DEMO_FUNCTION void demo_receive(struct packet *packet)
{
	uint32_t noise = packet->checksum;

	for (size_t i = 0; i < PACKET_BYTES; i++) {
		noise = noise * 33 + 1;
		packet->bytes[i] = noise >> 24;
	}
}

DEMO_FUNCTION void demo_checksum(struct packet *packet)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < PACKET_BYTES; i++) {
		crc ^= packet->bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = (crc >> 1) ^ (-(crc & 1) & CRC32_POLYNOMIAL);
	}
	packet->checksum = ~crc;
}

DEMO_FUNCTION void demo_find_route(struct packet *packet)
{
	for (uint32_t route = 0; route < ROUTE_COUNT; route++) {
		if (routes[route] == packet->checksum)
			packet->route = route;
	}
}

int demo_hot_function(void)
{
	static struct packet packet;

	for (;;) {
		demo_receive(&packet);
		demo_checksum(&packet);
		demo_find_route(&packet);
	}
}
