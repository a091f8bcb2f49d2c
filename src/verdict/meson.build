sources += files(
  'balance.c',
  'call_advice.c',
  'calls.c',
  'headroom.c',
  'packets.c',
  'phrases.c',
  'pollers.c',
  'program.c',
  'quality.c',
  'verdict.c',
)
