# Ports that are up but never answer are named, the rest is configured, and the sweep finds them when they do.
fabric
mute host00003
mute spine1
run 30s
want ups=1 hosts=5 switches=4 silent=4
said port=leaf1:2
sound
run 1m
want events=0 requests<500
mend host00003
mend spine1
run 11s
want hosts=6 switches=5 silent=0
sound

# A switch that falls silent in use is routed around.
mute spine0
run 30s
want switches=4 silent=3
sound

# A silent host whose link starts again is asked at once.
mute host00004
reboot host00004
run 15s
want hosts=5
mend host00004
cut host00004
restore host00004
run 2s
want hosts=6
