# Ports that are up but never answer are named, the rest is configured, and the sweep finds them when they do.
fabric
unresponsive host00003
unresponsive spine1
run 30s
want ups=1 hosts=5 switches=4 unresponsive=4
said port=leaf1:2
sound
run 1m
want events=0 smps<500
mend host00003
mend spine1
run 11s
want hosts=6 switches=5 unresponsive=0
sound

# A switch that stops answering in use is routed around.
unresponsive spine0
run 30s
want switches=4 unresponsive=3
sound

# An unresponsive host whose link starts again is asked at once.
unresponsive host00004
reboot host00004
run 15s
want hosts=5
mend host00004
cut host00004
restore host00004
run 2s
want hosts=6
