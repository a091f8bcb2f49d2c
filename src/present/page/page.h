/* The web page, and the data that it shows. docs/architecture.md says how they fit. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "recording/wire.h"
#include "verdict/hosts.h"
#include "verdict/phases.h"

/* web/page/data.js has the types. Zeroed and given a root, it has no buckets. */
struct page_data {
	json_t *root;	     /* a command may add keys of its own */
	byte_buffer samples; /* too many numbers for JSON */
};

/*
 * `bucketed` is of the same selection, built with buckets. It may be the same report, or NULL for a
 * page without a timeline.
 */
void page_data_build(struct page_data *data, const struct report *report,
		     const struct verdict *verdict, const struct report *bucketed);

/* The same, reading the origin again for its buckets. Free the data even after an error. */
int page_data_read(struct page_data *data, const struct report *report,
		   const struct verdict *verdict, const struct report_origin *origin,
		   struct error *err);

int page_data_read_hosts(struct page_data *data, const struct hosts *hosts, struct error *err);

/* For data that is not of one report. */
void page_put_glossary(json_t *root);

/* The JSON, a NUL and the samples, deflated: if hurried, by less. The caller frees it. */
byte_buffer page_data_pack(const struct page_data *data, bool is_hurried);
void page_data_free(struct page_data *data);

/*
 * One file that holds all it needs, and may ask for nothing. With a `served_by`, that module of
 * web/page starts it in place of offline.js, data may be NULL, and it may ask its own server.
 */
void page_write(FILE *out, const struct page_data *data, const char *served_by);
