sources += files(
  'glossary.c',
  'terms_verdict.c',
)
