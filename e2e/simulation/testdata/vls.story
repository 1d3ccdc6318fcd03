# On a torus every port keeps the SLs apart and every host knows its SL to the manager,
# also after a reroute, after a switch has forgotten its SL2VL and VLArb, and after a restart.
fabric torus
run 1s
want ups=1 vls=2
sound
cut sw0-1:2
run 1s
sound
reboot sw2-2
reboot host00003
run 11s
want vls=2
sound
restart
run 1s
want ups=1 blocks=0
sound
