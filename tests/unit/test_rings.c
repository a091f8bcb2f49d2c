/* Rings and mempools in layouts that no installed DPDK has, made up in our own memory. */
#include <errno.h>
#include <unistd.h>

#include "unit.h"

#include "probe/dpdk/pools.h"
#include "probe/gather.h"

#define LCORES 4
#define CACHE_SIZE 64
#define PRIVATE_BYTES 128

static struct memory self;
static _Alignas(128) uint8_t ring_bytes[768 + 8 * 1024], pool_bytes[256 + LCORES * 12416 + 128];
static uint8_t object[256];
static struct memzone entries[2];

#define PUT(bytes, offset, type, value) memcpy((bytes) + (offset), &(type){ value }, sizeof(type))

static struct zone zone_of(size_t entry, const char *name, void *bytes, size_t size)
{
	entries[entry] = (struct memzone){ .address = (uintptr_t)bytes, .bytes = size };
	memcpy(entries[entry].name, name, strlen(name));
	return (struct zone){ entries[entry], (uintptr_t)&entries[entry] };
}

/* Each end, and the padding after it, takes `step` bytes, as does the start. */
static struct zone make_ring(size_t step, uint32_t slots, uint32_t produced, uint32_t consumed)
{
	memset(ring_bytes, 0, sizeof(ring_bytes));
	memcpy(ring_bytes, "MP_a", sizeof("MP_a"));
	PUT(ring_bytes, 40, void *, &entries[0]);
	PUT(ring_bytes, 48, uint32_t, slots);
	PUT(ring_bytes, 52, uint32_t, slots - 1);
	PUT(ring_bytes, 56, uint32_t, slots - 1);
	PUT(ring_bytes, step + 4, uint32_t, produced);
	PUT(ring_bytes, 2 * step + 4, uint32_t, consumed);
	return zone_of(0, "RG_MP_a", ring_bytes, 3 * step + (size_t)8 * slots);
}

static int recognise(struct found_ring *ring, struct zone zone)
{
	const struct ring_layout *usual = NULL;

	return ring_recognise(ring, &self, &zone, &usual);
}

TEST(each_layout_of_ring_is_read_across_the_wrap)
{
	static const size_t steps[] = { 64, 128, 192, 256 };
	struct found_ring ring;
	struct ring_state found;

	for (size_t i = 0; i < LENGTH(steps); i++) {
		assert_int_equal(recognise(&ring, make_ring(steps[i], 1024, 100, -200U)), 0);
		assert_true(ring_decode(&ring, ring_bytes, &found));
		assert_int_equal(found.used, 300);
		assert_int_equal(ring_tail_address(&ring, true), ring.address + 2 * steps[i] + 4);
	}
	memset(ring_bytes, 0, sizeof(ring_bytes)); /* as DPDK does when it frees */
	assert_false(ring_decode(&ring, ring_bytes, &found));
}

TEST(an_unknown_or_doubtful_ring_is_declined)
{
	struct found_ring ring;

	assert_int_equal(recognise(&ring, make_ring(96, 1024, 5, 1)), -ENOTSUP);
	assert_int_equal(recognise(&ring, make_ring(128, 1000, 5, 1)), -ENOTSUP);
	assert_int_equal(recognise(&ring, make_ring(128, 1024, 1 << 30, 1)), -ENOTSUP);
	assert_int_equal(recognise(&ring, make_ring(256, 32, 0, 0)), -EAGAIN);

	/* A release that put its tails elsewhere in a header of the same size. */
	struct zone zone = make_ring(128, 1024, 0, 0);
	PUT(ring_bytes, 196, uint32_t, 77);
	assert_int_equal(recognise(&ring, zone), -ENOTSUP);
}

static int recognise_pool(struct found_pool *pool, size_t pool_size, size_t cache_bytes,
			  size_t mbuf_pool_offset, int damaged_byte)
{
	const struct ring_layout *usual = NULL;
	struct zone ring = make_ring(pool_size == 192 ? 128 : 256, 1024, 900, 200);
	struct zone zone =
		zone_of(1, "MP_a", pool_bytes, pool_size + LCORES * cache_bytes + PRIVATE_BYTES);

	memset(pool_bytes, 0, sizeof(pool_bytes));
	memset(object, 0, sizeof(object));
	pool_bytes[0] = 'a';
	PUT(pool_bytes, 32, void *, ring_bytes);
	PUT(pool_bytes, 48, void *, &entries[1]);
	PUT(pool_bytes, 64, uint32_t, 1000);
	PUT(pool_bytes, 68, uint32_t, CACHE_SIZE);
	PUT(pool_bytes, 72, uint32_t, 2304);
	PUT(pool_bytes, 84, uint32_t, PRIVATE_BYTES);
	PUT(pool_bytes, 96, void *, pool_bytes + pool_size);
	PUT(pool_bytes, 104, uint32_t, 1000);
	PUT(pool_bytes, 112, void *, object);
	PUT(object, 24 + mbuf_pool_offset, void *, pool_bytes);
	for (size_t i = 0; i < LCORES; i++)
		PUT(pool_bytes, pool_size + i * cache_bytes, uint32_t, CACHE_SIZE);
	if (damaged_byte >= 0)
		pool_bytes[damaged_byte] ^= 0xa5;
	return pool_recognise(pool, &self, &(zone_list){ &ring, 1, 1 }, &zone, &usual);
}

TEST(each_layout_of_pool_is_read)
{
	static const size_t shapes[][3] = { { 192, 12352, 72 },
					    { 256, 12416, 56 },
					    { 192, 8256, 56 },
					    { 256, 8320, 56 },
					    { 192, 4160, 56 } };
	struct found_pool pool;
	uint32_t shared = 0;

	for (size_t i = 0; i < LENGTH(shapes); i++) {
		assert_int_equal(
			recognise_pool(&pool, shapes[i][0], shapes[i][1], shapes[i][2], -1), 0);
		assert_int_equal(pool.cache_count, LCORES);
		assert_int_equal(pool.cache_bytes, shapes[i][1]);
		assert_true(pool.of_mbufs && pool_decode(&pool, ring_bytes, &shared));
		assert_int_equal(shared, 700);
	}
	assert_int_equal(recognise_pool(&pool, 192, 8256, 0, -1), 0);
	assert_false(pool.of_mbufs);
	assert_int_equal(recognise_pool(&pool, 192, 4352, 56, -1), -ENOTSUP);
}

TEST(a_damaged_pool_is_declined_or_still_read_rightly)
{
	struct found_pool pool;
	size_t declined = 0;

	for (int byte = 0; byte < 196; byte++) {
		if (recognise_pool(&pool, 192, 8256, 56, byte) < 0) {
			declined++;
			continue;
		}
		assert_int_equal(pool.size, 1000);
		assert_int_equal(pool.cache_count, LCORES);
	}
	assert_true(declined >= 32);
}

TEST(a_piece_that_cannot_be_read_spoils_no_other)
{
	static const uint64_t there = 42;
	uint64_t found[600];
	piece_list pieces = { 0 };

	memset(found, 1, sizeof(found));
	for (size_t i = 0; i < LENGTH(found); i++)
		gather_add(&pieces, i % 299 ? (uintptr_t)&there : 8, &found[i], sizeof(*found));
	assert_int_equal(gather(&self, &pieces), 0);
	for (size_t i = 0; i < LENGTH(found); i++)
		assert_int_equal(found[i], i % 299 ? there : 0);
	array_free(&pieces);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_layout_of_ring_is_read_across_the_wrap),
		cmocka_unit_test(an_unknown_or_doubtful_ring_is_declined),
		cmocka_unit_test(each_layout_of_pool_is_read),
		cmocka_unit_test(a_damaged_pool_is_declined_or_still_read_rightly),
		cmocka_unit_test(a_piece_that_cannot_be_read_spoils_no_other),
	};
	struct error err;

	if (memory_open(&self, getpid(), &err) < 0)
		return 1;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
