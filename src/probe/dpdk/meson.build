sources += files(
  'cost.c',
  'event_probe.c',
  'event_table.c',
  'find.c',
  'layout.c',
  'pools.c',
  'probe.c',
  'rings.c',
  'sides.c',
  'zones.c',
)

stubs += {
  'dpdk': {
    'entry': 'dpdk_entries',
    'sources': files(
      'stub/calls.c',
      'stub/counters.c',
      'stub/entries.S',
      'stub/handover.c',
      'stub/refusals.c',
      'stub/timing.c',
      'stub/trial.c',
      'stub/event_entries.S',
      'stub/events.c',
    ),
  },
}
