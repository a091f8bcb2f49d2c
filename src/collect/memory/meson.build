sources += files(
  'bandwidth.c',
  'buffer.c',
  'dimms.c',
  'latency.c',
  'loops.c',
  'loops_code.S',
  'peak.c',
  'residence.c',
  'team.c',
)
