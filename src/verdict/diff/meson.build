sources += files(
  'caveats.c',
  'conclusion.c',
  'experiment.c',
  'gates.c',
  'words.c',
)
