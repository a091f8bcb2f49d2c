libraries += dependency('jansson')
sources += files(
  'flame.c',
  'flame_palette.c',
  'folded.c',
  'json.c',
  'json_calls.c',
  'json_dpdk.c',
  'json_parts.c',
  'json_profile.c',
  'json_threads.c',
  'terminal.c',
  'text.c',
  'text_calls.c',
  'text_dpdk.c',
  'text_profile.c',
  'text_threads.c',
)
