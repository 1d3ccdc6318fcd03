# The manager's own cable goes. Only its own host's pairs are lost; the rest is unknown, and keeps its LFTs and groups.
fabric
run 1s
member broadcast all
run 1s
cut host00000
run 1m
want hosts=0 unknown=5 lfts=5 pairs-lost=10 pairs-unknown=20 sets=0 bytes<700
listed 1 went out of sight with 9 more nodes
restart
run 1s
want unknown=5 lfts=5 sets=0
restore host00000
run 2s
want hosts=6 unknown=0 blocks=0 pairs-cut=0 pairs-moved=0 bytes<1200
reaches 0xc000 host00001 host00002 host00003 host00004 host00005
sound

# What changed meanwhile is found, and nothing else is logged.
cut host00000
run 1s
cut spine0
cut host00005
reboot leaf1
run 1s
want events=0
restore host00000
run 2s
want hosts=5 switches=4 unknown=0 lfts=4
listed 1 host00005 left, spine0 left
sound

# From the manager's port, the loss of its leaf looks like that of its cable. The return tells the rest.
fabric
run 1s
cut leaf0
run 1s
want unknown=5 pairs-lost=10 pairs-unknown=20
restore leaf0
run 2s
want hosts=6 unknown=0 blocks=0 pairs-cut=8
sound

# Its leaf loses every uplink.
fabric
run 1s
cut leaf0:3
cut leaf0:4
run 1s
want hosts=2 unknown=4 lfts=5 pairs-lost=16 pairs-unknown=12 bytes<1500
restore leaf0
run 2s
want hosts=6 unknown=0 blocks=0 pairs-cut=0 pairs-moved=0 bytes<2500
sound

# The routes of those that return are not the ones that the router would make afresh, and stay.
fabric host0:A host1:A A:B A:C B:D C:D B:E C:E D:E D:host2 E:host3 E:host4 D:host5
run 1s
cut E:1
run 1s
cut A:3
cut A:4
run 1s
want unknown=4
restore A
run 2s
want hosts=6 pairs-cut=0 pairs-moved=0
sound

# Only some of it returns.
fabric host0:A A:B B:C C:host1 C:host2 B:host3
run 1s
cut host0
run 1s
cut C:1
restore host0
run 2s
want hosts=2 unknown=2 lfts=3 pairs-lost=4
sound
restore C
run 2s
want hosts=4 unknown=0
sound

# A host has one port in sight, and another in a part that is not.
fabric host0:A A:B A:host2 B:host2 B:host1
run 1s
cut A:2
run 1m
want hosts=2 unknown=2 pairs-lost=8 pairs-unknown=2
sound
restart
run 1s
want hosts=2 unknown=2 bytes<500
restore A
run 2s
want hosts=4 unknown=0
sound

# A host is carried from an unknown part to one in sight.
fabric
cut host00003
run 1s
cut leaf2:3
run 1s
cut leaf2:4
run 1s
move host00004 leaf1 2
run 2s
want hosts=4 unknown=1
sound

# A switch whose links all fall at once has died, and its hosts have no link.
fabric
run 1s
cut leaf2
run 1s
want unknown=0 pairs-lost=18
said leaf2 left, host00004 left, host00005 left

# Under LASH, nobody gets another SL for having been out of sight.
fabric torus
run 1s
cut host00000
run 1s
restore host00000
run 2s
want unknown=0 blocks=0 pairs-moved=0 bytes<2500
sound

# The few switches in sight make a tree, and are routed as one. The others keep their routes when they return.
fabric host0:A host1:A A:S S:L L:host2 S:B S:C B:C B:D C:D D:E C:E B:F E:F D:F B:host3 C:host4 D:host5 E:host6 F:host7
run 1s
routed-by updn
cut D:1
cut E:1
run 1s
cut S:3
cut S:4
run 1s
cut L:1
run 1s
restore L:1
run 11s
routed-by ftree
restore S
run 2s
routed-by updn
want hosts=8 pairs-cut=0 pairs-moved=0
sound
