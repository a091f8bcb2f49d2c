sources += files(
  'json_annotation.c',
  'json_events.c',
  'source_text.c',
  'text_annotation.c',
  'text_events.c',
)
