sources += files(
  'iostat.c',
  'pcm_iio.c',
  'pcm_pcie.c',
  'sample.c',
)
