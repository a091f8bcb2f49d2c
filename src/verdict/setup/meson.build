sources += files(
  'cores.c',
  'isolation.c',
  'power.c',
  'setup.c',
)
