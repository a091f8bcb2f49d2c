microhttpd = dependency('libmicrohttpd', version: '>= 0.9.71', required: get_option('microhttpd'))
libraries += microhttpd
sources += files(
  'child.c',
  'folder.c',
  'jobs.c',
  'json.c',
  'listener.c',
  'order.c',
  'processes.c',
  'request.c',
  'task.c',
)
sources += microhttpd.found() ? files('exporter.c', 'http.c', 'reply.c', 'server.c') : files('no_server.c')
