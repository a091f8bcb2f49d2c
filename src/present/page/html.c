/*
 * The page's one file. Nothing of the user's is in it as markup: the data is deflated and in
 * base64, and the policy allows no handler in an attribute, no HTML from a string and no request.
 */
#include <inttypes.h>

#include "base/embed.h"
#include "base/hash.h"
#include "page_files.h"
#include "present/page/page.h"

#define EMBED_FILE(name, path) EMBED_TEXT(name, "web/" path);
#define LIST_FILE(name, path) { path, name },

PAGE_FILES(EMBED_FILE)

static const struct {
	const char *path;
	const char *text;
} files[] = { PAGE_FILES(LIST_FILE) };

static void write_base64(FILE *out, const void *data, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const uint8_t *bytes = data;

	for (size_t at = 0; at < size; at += 3) {
		size_t left = size - at;
		uint32_t bits = bytes[at] << 16 | (left > 1 ? bytes[at + 1] << 8 : 0) |
				(left > 2 ? bytes[at + 2] : 0);

		for (size_t i = 0; i < 4; i++)
			putc_unlocked(i > left ? '=' : digits[bits >> (18 - 6 * i) & 63], out);
	}
}

static bool is_style(const char *path)
{
	return strcmp(strrchr(path, '.'), ".css") == 0;
}

static bool is_needed(const char *path, bool is_served)
{
	return is_served || !strstr(path, "/served/");
}

static void write_import_map(FILE *out, uint64_t nonce, bool is_served)
{
	const char *separator = "";

	fprintf(out, "<script type=importmap nonce=%" PRIx64 ">{\"imports\":{\n", nonce);
	for (size_t i = 0; i < LENGTH(files); i++) {
		if (is_style(files[i].path) || !is_needed(files[i].path, is_served))
			continue;

		char *named = alloc_printf("%s//# sourceURL=%s\n", files[i].text, files[i].path);

		fprintf(out, "%s\"%s\":\"data:text/javascript;base64,", separator, files[i].path);
		write_base64(out, named, strlen(named));
		fputc('"', out);
		separator = ",\n";
		free(named);
	}
	fputs("}}</script>\n", out);
}

void page_write(FILE *out, const struct page_data *data, const char *served_by)
{
	byte_buffer packed = data ? page_data_pack(data, false) : (byte_buffer){ 0 };
	uint64_t nonce = hash_bytes(packed.items, packed.count);

	fprintf(out,
		"<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
		"<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
		"script-src 'nonce-%" PRIx64 "'; style-src 'unsafe-inline'; img-src data:; %s"
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'\">\n"
		"<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
		"<meta name=referrer content=no-referrer>\n"
		"<title>whystall</title>\n<link rel=icon href=\"data:,\">\n<style>\n",
		nonce, served_by ? "connect-src 'self'; " : "");
	for (size_t i = 0; i < LENGTH(files); i++)
		if (is_style(files[i].path) && is_needed(files[i].path, served_by))
			fputs(files[i].text, out);
	fputs("</style>\n", out);
	write_import_map(out, nonce, served_by);
	fputs("<body>\n<noscript>This report needs JavaScript. 'whystall report' prints the same "
	      "as text.</noscript>\n<script type=application/octet-stream id=data>",
	      out);
	write_base64(out, packed.items, packed.count);
	fprintf(out,
		"</script>\n<script type=module nonce=%" PRIx64 ">import \"page/%s\";</script>\n",
		nonce, served_by ?: "offline.js");
	array_free(&packed);
}
