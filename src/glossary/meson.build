sources += files(
  'glossary.c',
  'terms_nic.c',
  'terms_verdict.c',
)
