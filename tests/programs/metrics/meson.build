executable('metrics-driver', 'driver.c', dependencies: core)
