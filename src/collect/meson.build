sources += files(
  'collector.c',
  'gate.c',
  'launch.c',
  'loading.c',
  'machine.c',
  'placement.c',
  'proc.c',
  'quota.c',
  'scheduling.c',
  'settings.c',
  'sources.c',
  'target.c',
  'tids.c',
  'topology.c',
)

subdir('abilities')
subdir('calls')
subdir('dpdk')
subdir('kernel')
subdir('napi')
subdir('nic')
subdir('pci')
subdir('perf')
subdir('pmu')
subdir('sampler')
subdir('uncore')
