# With an M_Key, ports take no stranger's Set, also after a reboot.
fabric
run 1s
mkey 81985529216486895
run 1s
locked
reboot leaf1
run 20s
sound
locked

# A master with another SM_Key can then do no harm, so it is no reason to stop.
sm-rank host00004 15 7
sm host00004 master
cut leaf2:3
run 5s
want ups=1
role we master
sound
