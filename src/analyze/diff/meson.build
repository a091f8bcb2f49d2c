sources += files(
  'catalog.c',
  'diff.c',
  'functions.c',
  'noise.c',
  'readings.c',
  'setup.c',
  'side.c',
  'tree.c',
)
