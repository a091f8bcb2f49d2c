libraries += dependency('libutf8proc')
sources += files(
  'alloc.c',
  'cpus.c',
  'error.c',
  'file.c',
  'hash.c',
  'histogram.c',
  'located.c',
  'near.c',
  'numbering.c',
  'place.c',
  'privilege.c',
  'slice.c',
  'slurp.c',
  'table.c',
  'text.c',
  'units.c',
)
