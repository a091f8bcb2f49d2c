sources += files(
  'ethtool.c',
  'interface.c',
  'irqs.c',
  'link.c',
  'netlink.c',
  'nic.c',
  'setup.c',
  'tally.c',
)
