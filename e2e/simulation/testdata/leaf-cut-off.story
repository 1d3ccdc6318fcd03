# A leaf loses every uplink, one after the other. It and its hosts are reported, and the rest is still a tree.
fabric
run 1s
cut leaf2:3
run 1s
cut leaf2:4
run 1s
want ups=1 hosts=4 switches=4
said leaf2 left, host00004 left, host00005 left
routed-by ftree
sound
