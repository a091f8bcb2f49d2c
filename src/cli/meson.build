cli_sources = files(
  'cli.c',
  'demo.c',
  'explain.c',
  'export.c',
  'input.c',
  'main.c',
  'record.c',
  'report.c',
)
