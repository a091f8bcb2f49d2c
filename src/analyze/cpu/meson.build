sources += files(
  'counters.c',
  'cpu.c',
  'evaluate.c',
  'model.c',
  'packets.c',
  'tree.c',
)
