libraries += cc.find_library('csv', has_headers: 'csv.h')
sources += files(
  'document.c',
  'fields.c',
  'import.c',
  'importers.c',
  'line.c',
  'pcm_memory.c',
  'scaling_columns.c',
  'scaling_table.c',
)
subdir('lspci')
subdir('napi')
subdir('perf')
subdir('perf_data')
subdir('samples')
subdir('ethtool')
subdir('io')
