cli_sources = files(
  'cli.c',
  'export.c',
  'input.c',
  'main.c',
  'record.c',
  'report.c',
)
