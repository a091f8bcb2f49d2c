sources += files(
  'causes.c',
  'experiments.c',
  'loss.c',
  'path.c',
  'receiver.c',
  'room.c',
)
