/* Preloaded into a program, makes it turn into cat on SIGUSR2. */
#include <signal.h>
#include <unistd.h>

static void become_cat(int signal __attribute__((unused)))
{
	execl("/bin/cat", "cat", (char *)NULL);
}

__attribute__((constructor)) static void set_up(void)
{
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = become_cat }, NULL);
}
