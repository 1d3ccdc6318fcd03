# One cable costs a few reads, not a rediscovery, and no timeout. A quiet fabric costs no event.
fabric
run 1s
want ups=1 hosts=6 switches=5
sound
run 1m
want ups=0 events=0 sets=0
cut leaf1:3
run 30ms
want ups=1 cables=11 smps<40
sound
restore leaf1:3
run 30ms
want ups=1 cables=12
sound
