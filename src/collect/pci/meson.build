sources += files(
  'describe.c',
  'source.c',
  'tree.c',
)
