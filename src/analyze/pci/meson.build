sources += files(
  'load.c',
  'pci.c',
  'places.c',
)
