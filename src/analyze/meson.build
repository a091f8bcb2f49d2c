sources += files(
  'cause.c',
  'cause_cold.c',
  'cause_events.c',
  'describe.c',
  'dpdk.c',
  'overhead.c',
  'profile.c',
  'report.c',
  'selection.c',
  'series.c',
  'threads.c',
)
