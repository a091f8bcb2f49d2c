sources += files(
  'account.c',
  'callers.c',
  'calls.c',
  'counters.c',
  'hooked.c',
  'hooking.c',
  'ledger.c',
  'outliers.c',
  'sites.c',
  'timebase.c',
  'timed.c',
)
