sources += files(
  'describe.c',
  'holders.c',
  'source.c',
  'tree.c',
)
