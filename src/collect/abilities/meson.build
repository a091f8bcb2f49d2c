sources += files(
  'abilities.c',
  'kernel.c',
)
