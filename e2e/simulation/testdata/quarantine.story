# Failures that lie far apart do not add up.
fabric
policy 3 20s 1h
run 1s
flap leaf1:3 2
run 30s
flap leaf1:3 2
quarantined 0

# An operator ends a quarantine, and the count starts again.
flap leaf1:3 1
quarantined 1
release spine0
run 1s
quarantined 0
used leaf1:3
flap leaf1:3 2
quarantined 0

# A quarantined cable that becomes a last path is used by the repair itself.
flap leaf1:3 1
quarantined 1
cut leaf1:4
run 30ms
want hosts=6
quarantined 0
used leaf1:3
listed 1 leaf1:4 - spine1:2 went down; cut off 16
recorded 1 was released since it has become a last path
sound

# A last path is never quarantined.
flap leaf1:3 5
quarantined 0
restore leaf1:4
run 1m

# A drain is the operator's: a quarantined cable is used sooner than a drained one.
flap leaf2:3 3
quarantined 1
drain leaf2:4
run 1s
quarantined 0
unused leaf2:4
flap leaf2:3 5
quarantined 0
unused leaf2:4
sound

# Neither a host's reboots count, nor a switch's, whether it is seen to leave or not.
flap host00001 5
flap spine1 5
policy 2 1h 1h
reboot spine1
run 11s
reboot spine1
run 11s
reboot leaf1
run 11s
reboot leaf1
run 11s
quarantined 0
sound

# Without a policy, nothing stays in quarantine.
flap leaf1:3 2
quarantined 1
policy 0 0s 0s
run 1s
quarantined 0
used leaf1:3
