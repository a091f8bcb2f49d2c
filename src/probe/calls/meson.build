sources += files(
  'probe.c',
  'trial.c',
)

stubs += {
  'calls': {
    'entry': 'hook_entry',
    'sources': files(
      'stub/callees.c',
      'stub/counters.c',
      'stub/quick.S',
      'stub/timing.c',
    ),
  },
}
