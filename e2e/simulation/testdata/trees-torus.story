# Under LASH multicast has a VL of its own, so no repair has to stop it.
fabric torus
run 1s
member broadcast all
member 1 host00003 host00017
run 1s
sound
cut sw0-0:2
run 1s
sound
cut sw0-1
run 1s
sound
restore sw0-1
reboot sw2-2
run 11s
sound
multicast-pauses 0

# Routes that take multicast's VL away stop the trees first.
afresh updn
run 1s
multicast-pauses 1
sound
