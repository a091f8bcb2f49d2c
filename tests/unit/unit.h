/* cmocka, with the headers that it wants first. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

/* assert_float_equal() lets NAN pass, which here means unknown. */
#define assert_within(value, expected, margin) assert_true(fabs((value) - (expected)) <= (margin))
