cli_sources = files(
  'check.c',
  'cli.c',
  'demo.c',
  'explain.c',
  'export.c',
  'input.c',
  'main.c',
  'pcie.c',
  'peak.c',
  'record.c',
  'report.c',
  'scaling.c',
)
