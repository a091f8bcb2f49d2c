sources += files(
  'balance.c',
  'call_advice.c',
  'calls.c',
  'cross_socket.c',
  'frequency.c',
  'headroom.c',
  'memory.c',
  'io.c',
  'packets.c',
  'phases.c',
  'phrases.c',
  'pollers.c',
  'program.c',
  'quality.c',
  'scaling.c',
  'sharing.c',
  'squeeze.c',
  'topdown.c',
  'topdown_words.c',
  'verdict.c',
  'xdp.c',
  'xdp_setup.c',
)

subdir('pci')
subdir('path')
