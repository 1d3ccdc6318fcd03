# A link that is narrower than both ends support is a warning, also at the first reading.
fabric
narrow leaf0:4 2
run 1s
listed 1 leaf0:4 - spine1:1 runs slow at 2x

# So is one that comes back narrower, once.
cut leaf1:3
run 1s
narrow leaf1:3 1
restore leaf1:3
run 1s
restart
run 1m
listed 1 leaf1:3 - spine0:2 runs slow at 1x
narrow leaf1:3 0
run 1s
listed 2 runs slow
sound
