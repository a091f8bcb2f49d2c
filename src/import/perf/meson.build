sources += files(
  'lscpu.c',
  'place.c',
  'shares.c',
  'stat.c',
  'stat_event.c',
  'stat_groups.c',
  'stat_line.c',
  'stat_run.c',
  'table.c',
  'toplev.c',
)
