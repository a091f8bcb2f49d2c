sources += files(
  'group.c',
  'pmu.c',
)
