#include "live/keep/copy.h"

#include <errno.h>
#include <unistd.h>

static int write_part(struct copy *copy, struct error *err)
{
	const struct copy_order *order = &copy->order;
	struct excerpt_record about = { order->trigger.kind, order->trigger.detail,
					order->trigger_ns };
	int rc = excerpt_plan(&copy->excerpt, copy->source->fd, &order->request, err);

	if (rc < 0)
		return rc;
	if (order->trigger.kind &&
	    copy->excerpt.bytes + excerpt_margin_bytes(&order->request.clocks) >
		    order->room_bytes) {
		error_set(err, EDQUOT, "earlier saves fill their share of --keep-disk");
		error_remedy(err, "remove some to make room");
		return -EDQUOT;
	}
	rc = output_create_numbered(&copy->part, copy->source->path, "part", err)
		     ?: excerpt_write(&copy->excerpt, copy->source->fd, copy->part.fd, &about, err);
	/* Or a crash of the machine could leave an empty file in place of the recording. */
	if (rc == 0 && fdatasync(copy->part.fd) < 0)
		return error_errno(err, "cannot write %s", copy->part.path);
	return rc;
}

static void *run(void *context)
{
	struct copy *copy = context;

	copy->rc = write_part(copy, &copy->err);
	copy->is_done = true;
	return NULL;
}

struct copy *copy_start(const struct output *source, const struct copy_order *order)
{
	struct copy *copy = alloc_zeroed(1, sizeof(*copy));

	*copy = (struct copy){ .order = *order, .part.fd = -1, .source = source };
	errno = pthread_create(&copy->thread, NULL, run, copy);
	copy->has_thread = !errno;
	if (errno) {
		copy->rc = error_errno(&copy->err, "cannot start a thread to copy the recording");
		copy->is_done = true;
	}
	return copy;
}

int copy_wait(struct copy *copy, struct error *err)
{
	if (copy->has_thread)
		pthread_join(copy->thread, NULL);
	copy->has_thread = false;
	if (copy->rc < 0)
		*err = copy->err;
	return copy->rc;
}

void copy_free(struct copy *copy)
{
	copy_wait(copy, &(struct error){ 0 });
	output_undo(&copy->part);
	output_free(&copy->part);
	excerpt_free(&copy->excerpt);
	free(copy);
}
