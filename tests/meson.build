subdir('programs')
subdir('unit')
subdir('fuzz')
