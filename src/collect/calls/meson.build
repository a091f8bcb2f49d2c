sources += files(
  'account.c',
  'callers.c',
  'ledger.c',
  'outliers.c',
  'timebase.c',
  'timed.c',
)
