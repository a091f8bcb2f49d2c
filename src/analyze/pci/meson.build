sources += files(
  'estimate.c',
  'load.c',
  'pci.c',
  'places.c',
)
