# The sweep finds what no trap told.
fabric
run 2s
lose-traps
cut leaf2:4
run 1s
want ups=0
run 10s
want ups=1 cables=11
sound
