sources += files(
  'dimms.c',
  'signals.c',
)
