# A leaf that was dark at the start is plugged in.
fabric
cut leaf2
run 1s
want hosts=4
restore leaf2
run 1s
want ups=1 hosts=6
sound
