/* SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only */
/* The few members of the kernel's structures that are read. libbpf finds their real offsets. */
#pragma once

#define RELOCATED __attribute__((preserve_access_index))

#define PF_KTHREAD 0x00200000

struct list_head {
	struct list_head *next;
} RELOCATED;

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct net {
	struct ns_common ns;
} RELOCATED;

typedef struct {
	struct net *net;
} RELOCATED possible_net_t;

struct net_device {
	int ifindex;
	possible_net_t nd_net;
	struct list_head napi_list;
} RELOCATED;

struct napi_struct {
	int (*poll)(struct napi_struct *, int);
	struct net_device *dev;
	struct list_head dev_list;
} RELOCATED;

struct task_struct {
	unsigned int flags;
} RELOCATED;
