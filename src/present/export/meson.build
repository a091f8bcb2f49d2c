sources += files(
  'chrome.c',
  'csv.c',
  'export.c',
  'pprof.c',
  'speedscope.c',
)
