# A cable flaps a dozen times, and then fails for good. With no policy it is in use until then, and healed at once.
fabric
run 1s
flap leaf1:3 12
quarantined 0
used leaf1:3
cut leaf1:3
run 30ms
want ups=1 cables=11
sound
restore leaf1:3

# With one it is out of use by then, and its death cuts nobody off.
policy 10 5m 10m
run 1s
flap leaf1:3 9
quarantined 0
used leaf1:3
flap leaf1:3 3
quarantined 1
unused leaf1:3
said a cable was quarantined
listed 1 was quarantined since it failed 10 times in 18
sound
cut leaf1:3
run 30ms
want ups=1 cables=11 blocks=0
listed 3 went down; cut off 0
sound

# The quarantine outlasts a restart, and ends when the cable has not failed for the time of the hold.
restore leaf1:3
restart
run 9m50s
quarantined 1
unused leaf1:3
run 20s
quarantined 0
used leaf1:3
said a quarantine ended
recorded 1 was released since it has not failed for 10m0s
sound
