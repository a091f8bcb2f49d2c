sources += files(
  'events.c',
  'nic.c',
  'nic_drivers.c',
)
subdir('metrics')
