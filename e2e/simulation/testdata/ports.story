# A port is drained before it is disabled, and its outage is intended.
fabric
policy 2 1h 1h
run 1s
seamless on
port disable leaf1:3
run 1s
disabled leaf1:3
faults 'info link_down: leaf1:3 - spine0:2 is down, since leaf1:3 was disabled by event'
listed 0 down
recorded 1 went down as asked
sound

# No host and no manager is isolated unless that is forced.
port-refused disable leaf1:4 'would isolate 2 host ports'
port-refused reset host00003 'would isolate 1 host port, such as host00003:1'
port-refused disable host00000 'would isolate the manager'

# It stays so over a restart, and when somebody else enables it.
restart
run 1s
ibportstate enable leaf1:3
run 11s
disabled leaf1:3

# And when its switch reboots.
seamless off
reboot leaf1
run 11s
disabled leaf1:3
sound

# Either end names the cable.
seamless on
port enable spine0:2
run 1s
disabled
used leaf1:3
faults

# Each reset is one restart of the link, and none counts as a flap.
port reset leaf2:3
run 1s
port reset leaf2:3
run 1s
restart
run 11s
link-downs leaf2:3 2
quarantined 0
used leaf2:3
faults

# A whole switch is disabled from its neighbours, where it can be enabled again.
port disable spine0
run 1s
disabled leaf0:3 leaf1:3 leaf2:3
faults 'info switch_down: spine0 is down, since'
port enable spine0
run 1s
disabled
used spine0
sound

# A port that somebody else disabled is left so, and is a fault, until an operator enables it.
seamless off
ibportstate disable spine1:2
run 11s
restart
run 11s
disabled spine1:2
faults 'warning link_down: leaf1:4 - spine1:2 is down, since somebody else disabled spine1:2'

# A request that would now isolate hosts waits until it no longer does.
port disable leaf1:3
run 11s
disabled spine1:2
want hosts=6
port enable leaf1:4
run 1s
disabled spine0:2
port enable leaf1:3
run 1s

# A host is disabled at its switch, and is not let in by that switch's reboot.
port disable host00003 force
run 1s
disabled leaf1:2
faults 'info host_down: host00003 at leaf1:2 is down, since leaf1:2 was disabled'
reboot leaf1
run 11s
disabled leaf1:2
want hosts=5
port enable leaf1:2
run 1s
want hosts=6

# The manager's own cable is disabled at its own port.
port disable leaf0:1 force
run 11s
disabled host00000:1
port enable leaf0:1
run 11s
disabled
want hosts=6
sound

# A switch that does not take the write is given up, and the cable stays drained.
reject-sets leaf2
port disable leaf2:4
run 11s
disabled
run 11s
want events<3
