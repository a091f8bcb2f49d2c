sources += files(
  'collector.c',
  'launch.c',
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
