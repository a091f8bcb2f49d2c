#include "probe/gather.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/uio.h>

#define PIECES_PER_CALL 256

/* Returns how many pieces, from the first, were read whole. */
static size_t read_together(pid_t pid, const struct piece *pieces, size_t count)
{
	struct iovec ours[PIECES_PER_CALL], theirs[PIECES_PER_CALL];
	size_t whole = 0;

	if (!count)
		return 0;
	for (size_t i = 0; i < count; i++) {
		ours[i] = (struct iovec){ pieces[i].buffer, pieces[i].bytes };
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): only the kernel follows it */
		theirs[i] = (struct iovec){ (void *)pieces[i].address, pieces[i].bytes };
	}
	for (ssize_t left = process_vm_readv(pid, ours, count, theirs, count, 0);
	     whole < count && left >= (ssize_t)pieces[whole].bytes; whole++)
		left -= (ssize_t)pieces[whole].bytes;
	return whole;
}

int gather(const struct memory *memory, piece_list *pieces)
{
	for (size_t done = 0; done < pieces->count;) {
		size_t asked = MIN(pieces->count - done, PIECES_PER_CALL);
		size_t whole = read_together(memory->pid, pieces->items + done, asked);

		done += whole;
		if (whole == asked)
			continue;

		/* A sandbox may refuse the call above and still allow this one. */
		const struct piece *piece = &pieces->items[done++];
		if (memory_read(memory, piece->address, piece->buffer, piece->bytes) < 0)
			memset(piece->buffer, 0, piece->bytes);
	}
	pieces->count = 0;
	/* Only this shows that the pid still stood for the same program. */
	return memory_is_gone(memory) ? -ESRCH : 0;
}
