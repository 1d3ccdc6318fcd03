# On a torus every port keeps the levels apart and every host knows its level to the manager,
# also after a reroute, after a switch has forgotten its lane tables, and after a restart.
fabric torus
run 1s
want ups=1 lanes=2
sound
cut sw0-1:2
run 1s
sound
reboot sw2-2
reboot host00003
run 11s
want lanes=2
sound
restart
run 1s
want ups=1 blocks=0
sound
