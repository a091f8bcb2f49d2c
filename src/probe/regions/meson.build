sources += files(
  'access.c',
  'sandbox.c',
  'segment.c',
  'sites.c',
)

stubs += {
  'regions': {
    'entry': 'regions_entry',
    'sources': files('stub.c'),
    'on_arm64': true,
    # whystall.h brings variables that only programs use.
    'link_args': ['-Wl,--gc-sections'],
  },
}
