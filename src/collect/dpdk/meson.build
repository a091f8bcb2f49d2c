libraries += dependency('jansson')
sources += files(
  'census.c',
  'dpdk.c',
  'events.c',
  'family.c',
  'instance.c',
  'gaps.c',
  'polls.c',
  'ports.c',
  'program.c',
  'secondaries.c',
  'telemetry.c',
  'xstats.c',
)
