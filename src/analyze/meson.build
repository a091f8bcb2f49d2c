sources += files(
  'beat.c',
  'calls.c',
  'cause.c',
  'cause_cold.c',
  'cause_events.c',
  'describe.c',
  'dpdk.c',
  'outliers.c',
  'overhead.c',
  'profile.c',
  'report.c',
  'selection.c',
  'series.c',
  'threads.c',
  'topology.c',
)
subdir('napi')
