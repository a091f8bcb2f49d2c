sources += files(
  'core_types.c',
  'events.c',
  'io.c',
  'nic.c',
  'nic_drivers.c',
  'pci.c',
  'pcie.c',
  'pcie_nic.c',
)
subdir('memory')
subdir('metrics')
