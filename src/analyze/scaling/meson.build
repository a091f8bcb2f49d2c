sources += files(
  'curve.c',
  'scaling.c',
)
