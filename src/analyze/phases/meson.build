sources += files(
  'phases.c',
  'signals.c',
  'split.c',
)
