libraries += dependency('zlib')
sources += files(
  'data.c',
  'hosts.c',
  'html.c',
  'json_code.c',
  'json_samples.c',
  'json_tracks.c',
)
