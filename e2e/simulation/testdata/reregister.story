# Hosts are told to register again once for each time that we become master: not by a sweep, a repair or a new file.
fabric
run 1s
registered host00002 1
cut leaf1:3
run 1m
restore leaf1:3
run 1m
partitions a=1: ALL;
run 1m
registered host00002 1

sm host00004 master
run 5s
registered host00002 1
sm host00004 gone
run 1m
registered host00002 2

# A restart bounces no port.
always active
restart
run 1m
want ups=1 blocks=0
registered host00002 3
sound
