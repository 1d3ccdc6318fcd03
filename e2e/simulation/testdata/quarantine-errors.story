# One burst of errors is no reason to move traffic, but three in a row are.
fabric a:host0 a:s0 a:s1 a:s2 a:s3 b:host1 b:s0 b:s1 b:s2 b:s3 c:host2 c:s0 c:s1 c:s2 c:s3
policy 10 5m 1m
counting 1s
run 3s
seamless on
erring b:2 1
quarantined 0
erring b:2 2
quarantined 1
unused b:2
faults 'symbol errors, and is quarantined'

# A host's cable is never taken out.
erring b:1 3
quarantined 1

# The budget of a small fabric is two cables.
erring c:3 3
quarantined 2
erring a:4 3
quarantined 2
fault 'stays in use, since the budget of 2 quarantines is spent'

# It outlasts a restart and --flap-hold.
restart
run 2m
quarantined 2

# An operator ends one, and the next report takes the cable that was waiting.
release c:3
erring a:4 1
quarantined 2
unused a:4

# A link that has started again comes back once it has been steady for --flap-hold.
flap b:2 1
run 30s
quarantined 2
run 40s
quarantined 1
recorded 1 was released since its errors have stopped
sound
