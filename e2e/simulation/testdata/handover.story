# An operator's handover holds although we outrank the heir, and we still take over when that ends.
fabric
priority 9
rank host00004 3 1
run 1s
ask handover
run 1s
role we master
rival host00004 standby
run 1s
ask handover
run 1m
want sets=0
role host00004 master
role we standby
rival host00004 gone
run 2s
role we master
sound

# At the lowest priority our GUID would win, so we look inactive.
rank host00004 0 1
rival host00004 standby
run 1s
ask handover
run 1s
role host00004 master
role we inactive
offer host00004
run 1s
role we master
sound
