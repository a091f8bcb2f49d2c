sources += files(
  'interrupts.c',
  'partitions.c',
  'power.c',
  'setup.c',
)
