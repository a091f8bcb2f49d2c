sources += files(
  'ethtool.c',
  'interface.c',
  'irqs.c',
  'link.c',
  'nic.c',
  'setup.c',
  'tally.c',
)
