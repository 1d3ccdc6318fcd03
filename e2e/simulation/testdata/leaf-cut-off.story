# A leaf loses every uplink, one after the other. It and its hosts are unknown, and the rest is still a tree.
fabric
run 1s
cut leaf2:3
run 1s
cut leaf2:4
run 1s
want ups=1 hosts=4 switches=4 unknown=2 pairs-lost=16 pairs-unknown=2
said the part with leaf2 is out of sight
routed-by ftree
sound
