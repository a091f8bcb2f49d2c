sources += files(
  'dump_spans.c',
  'dumps.c',
  'ethtool.c',
  'paste.c',
  'periods.c',
  'setup.c',
)
