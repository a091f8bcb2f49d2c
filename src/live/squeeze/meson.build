sources += files('dpdk.c', 'gauge.c', 'limits.c', 'nic.c', 'squeeze.c')
