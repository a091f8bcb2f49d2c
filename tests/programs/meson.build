# Workloads stand for users' programs, so they are built the same way whatever whystall is.
workload_options = ['b_sanitize=none', 'optimization=2', 'debug=true']
preload = declare_dependency(
  link_whole: static_library(
    'preload',
    'preload.c',
    gnu_symbol_visibility: 'hidden',
    override_options: workload_options,
  ),
  dependencies: cc.find_library('dl'),
)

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
subdir('remote')
subdir('replay')
subdir('report')
subdir('sampled')
subdir('symbols')
subdir('untrusted')
subdir('xdp')
