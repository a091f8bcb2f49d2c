sources += files(
  'buckets.c',
  'columns.c',
  'samples.c',
  'track.c',
  'track_calls.c',
  'track_cores.c',
  'track_kernel.c',
  'track_packets.c',
  'track_platform.c',
  'track_threads.c',
)
