# An operator's handover holds although we outrank the next master, and we still take over when that ends.
fabric
priority 9
sm-rank host00004 3 1
run 1s
ask handover
run 1s
role we master
sm host00004 standby
run 1s
ask handover
run 1m
want sets=0
role host00004 master
role we standby
sm host00004 gone
run 2s
role we master
sound

# At the lowest priority our GUID would win, so we look inactive.
sm-rank host00004 0 1
sm host00004 standby
run 1s
ask handover
run 1s
role host00004 master
role we inactive
hands-over host00004
run 1s
role we master
sound
