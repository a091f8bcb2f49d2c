libraries += [dependency('libelf'), dependency('libdw')]
sources += files(
  'image.c',
  'locate.c',
  'maps.c',
  'object.c',
)
