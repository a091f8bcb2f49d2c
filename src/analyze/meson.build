sources += files(
  'describe.c',
  'dpdk.c',
  'overhead.c',
  'profile.c',
  'report.c',
  'selection.c',
  'series.c',
  'threads.c',
)
