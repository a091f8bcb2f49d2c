sources += files(
  'agent.c',
  'bundle.c',
  'deploy.c',
  'host.c',
  'link.c',
  'names.c',
  'offset.c',
  'relay.c',
  'ssh.c',
  'stream.c',
)
