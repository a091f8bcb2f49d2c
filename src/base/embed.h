/* Compiles text files into the program. List each in web/meson.build, so that edits are noticed. */
#pragma once

#include "embedded_stamp.h"

/* Defines `const char name[]` as the file's bytes and a NUL. The path is from the project's root.
 */
#define EMBED_TEXT(name, path)                                    \
	__asm__(".pushsection .rodata\n"                          \
		".global " #name "\n" #name ":\n"                 \
		".incbin \"" WHYSTALL_SOURCE_ROOT "/" path "\"\n" \
		".byte 0\n"                                       \
		".popsection");                                   \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses): a new name */
