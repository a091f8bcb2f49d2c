libraries += dependency('jansson')
sources += files(
  'dpdk.c',
  'polls.c',
  'ports.c',
  'program.c',
  'telemetry.c',
  'xstats.c',
)
