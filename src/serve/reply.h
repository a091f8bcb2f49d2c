/* Answers, with the headers that every one has. */
#pragma once

#include <jansson.h>
#include <microhttpd.h>

#include "base/error.h"

#define TYPE_JSON "application/json"

enum MHD_Result reply_page(struct MHD_Connection *connection);

/* Frees the object. */
enum MHD_Result reply_json(struct MHD_Connection *connection, unsigned status, json_t *object);

/* All of the file, which stays the caller's. */
enum MHD_Result reply_file(struct MHD_Connection *connection, const char *type, int fd);

/* The negative errno chooses the status. */
enum MHD_Result reply_error(struct MHD_Connection *connection, int rc, const struct error *err);
