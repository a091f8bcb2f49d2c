sources += files(
  'arrange.c',
  'counters.c',
  'planner.c',
  'schedule.c',
  'station.c',
  'stock.c',
  'threads.c',
  'trial.c',
  'wishes.c',
)
