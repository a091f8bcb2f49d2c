/* The parts of the page's data. */
#pragma once

#include "analyze/buckets/buckets.h"
#include "present/json_parts.h"
#include "present/page/page.h"

#define SIGNIFICANT_DIGITS 10

void page_put_tracks(json_t *root, const struct tracks *tracks);
void page_put_samples(struct page_data *data, const struct report *bucketed);
void page_put_code(json_t *root, const struct report *report);
