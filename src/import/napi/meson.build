sources += files('mpstat.c', 'mpstat_line.c', 'napi_monitor.c', 'xdp_rxq_info.c')
