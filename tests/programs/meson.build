# Workloads stand for users' programs, so they are built the same way whatever whystall is.
workload_options = ['b_sanitize=none', 'optimization=2', 'debug=true']

subdir('calls')
subdir('causes')
subdir('dpdk')
subdir('flame')
subdir('hook')
subdir('nic')
subdir('page')
subdir('pmu')
subdir('metrics')
subdir('probe')
subdir('profile')
subdir('regions')
subdir('report')
subdir('sampled')
subdir('symbols')
subdir('xdp')
