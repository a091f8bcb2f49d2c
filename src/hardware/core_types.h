/* The types of core of Intel's hybrid CPUs, by the names of their PMUs. */
#pragma once

/* The type in "cpu_atom" or "cpu_atom/cycles/", always as the same string; or NULL. */
const char *core_type_named(const char *text);
