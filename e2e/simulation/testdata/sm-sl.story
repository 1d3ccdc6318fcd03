# A host whose path to the manager is on another VL than 0 is told so, also after a reroute and after a reboot.
fabric torus
run 1s
sm-sl-raised
sound
cut sw0-0:2
run 1s
sm-sl-raised
sound
reboot host00004
run 11s
sm-sl-raised
sound
