# A restart on an unchanged fabric writes no block, and says once that the subnet is up.
fabric
run 1s
cut leaf0:3
run 1s
restart
run 20s
want ups=1 blocks=0 events=3
sound
