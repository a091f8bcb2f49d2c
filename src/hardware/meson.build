sources += files(
  'events.c',
)
subdir('metrics')
