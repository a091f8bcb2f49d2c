executable('write-stacks', 'write-stacks.c', dependencies: core)
