sources += files(
  'collector.c',
  'gate.c',
  'launch.c',
  'loading.c',
  'machine.c',
  'placement.c',
  'proc.c',
  'scheduling.c',
  'sources.c',
  'target.c',
)

subdir('calls')
subdir('dpdk')
subdir('perf')
subdir('sampler')
