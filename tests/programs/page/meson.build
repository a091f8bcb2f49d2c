executable('write-crowd', 'write-crowd.c', dependencies: core)
