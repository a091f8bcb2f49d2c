sources += files(
  'cores.c',
  'isolation.c',
  'pages.c',
  'power.c',
  'setup.c',
)
