/* The server's children, which end when it does. */
#pragma once

#include <sys/types.h>

/* As fork(). The child blocks no signal, and gets this one if the server dies. */
pid_t child_fork(int signal_at_death);
