#include "collect/nic/netlink.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#define ANSWER_BYTES 32768

int netlink_ask(int socket, const struct nlmsghdr *request, size_t fixed_bytes,
		netlink_reader *reader, void *context)
{
	uint64_t buffer[ANSWER_BYTES / sizeof(uint64_t)];
	size_t start = NLMSG_SPACE(fixed_bytes);

	if (send(socket, request, request->nlmsg_len, 0) < 0)
		return -errno;
	for (;;) {
		/* The kernel has answered by the time that send() or the last recv() returns. */
		ssize_t left = recv(socket, buffer, sizeof(buffer), MSG_DONTWAIT);

		if (left < 0)
			return -errno;
		for (struct nlmsghdr *answer = (void *)buffer; NLMSG_OK(answer, left);
		     answer = NLMSG_NEXT(answer, left)) {
			/* Both start with 0 or a negative errno. */
			if (answer->nlmsg_type == NLMSG_ERROR || answer->nlmsg_type == NLMSG_DONE)
				return *(const int *)NLMSG_DATA(answer);
			if (answer->nlmsg_len >= start)
				reader(context, NLMSG_DATA(answer),
				       (struct attributes){ (const char *)answer + start,
							    answer->nlmsg_len - start });
			if (!(request->nlmsg_flags & NLM_F_DUMP))
				return 0;
		}
	}
}

struct attributes netlink_find(struct attributes attributes, int type)
{
	ssize_t left = (ssize_t)attributes.bytes;

	for (const struct rtattr *each = (const void *)attributes.at; RTA_OK(each, left);
	     each = RTA_NEXT(each, left))
		if ((each->rta_type & NLA_TYPE_MASK) == type)
			return (struct attributes){ RTA_DATA(each), RTA_PAYLOAD(each) };
	return (struct attributes){ "", 0 };
}

size_t netlink_copy(struct attributes attributes, int type, void *value, size_t bytes)
{
	struct attributes found = netlink_find(attributes, type);

	bytes = MIN(bytes, found.bytes);
	memcpy(value, found.at, bytes);
	return bytes;
}
