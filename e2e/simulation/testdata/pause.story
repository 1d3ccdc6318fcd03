# A master that is paused in the middle of a repair, and replaced meanwhile, sends not one more Set.
fabric
priority 9
sm host00004 standby
run 1s
cut leaf1:3
after 1 pause 40s
after 2 sm host00004 master
run 1m
want sets=0 ups=0
role we standby

# If nobody has taken over, it goes on.
hands-over host00004
run 1s
restore leaf1:3
after 20 pause 40s
run 50s
want ups=1 cables=12
sound

# A standby that hangs delays no repair.
hang host00004
run 5s
cut leaf2:3
run 50ms
want ups=1
