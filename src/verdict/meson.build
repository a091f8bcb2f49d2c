sources += files(
  'balance.c',
  'headroom.c',
  'packets.c',
  'phrases.c',
  'pollers.c',
  'program.c',
  'quality.c',
  'verdict.c',
)
