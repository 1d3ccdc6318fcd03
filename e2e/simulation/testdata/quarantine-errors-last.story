# A switch keeps half of its cables to other switches, and so no host is cut off.
fabric
policy 10 5m 1m
counting 1s
run 3s
seamless on
erring leaf1:3 3
erring leaf1:4 3
quarantined 1
fault 'leaf1:4 - spine1:2 has counted 300 symbol errors, and stays in use, since routes cannot spare it'

# The repair of a failure uses a quarantined cable that has become a last path.
seamless off
cut leaf1:4
run 1s
quarantined 0
used leaf1:3
sound
