# A quarantine and its end stop no pair of a torus.
fabric torus
policy 2 1m 20s
run 1s
flap sw0-1:2 2
quarantined 1
unused sw0-1:2
listed 1 was quarantined since it failed 2 times in 2s; cut off 0
sound
run 30s
quarantined 0
used sw0-1:2
listed 0 was released
sound
