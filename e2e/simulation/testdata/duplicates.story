# Two hosts have one node GUID, but their own port GUIDs.
fabric
copy-guid host00004 host00002 node
run 2s
want ups=1 hosts=5 duplicates=1 unresponsive=0
said first="behind leaf1:1" second="behind leaf2:1"
duplicate is host00002 behind leaf1:1, and also the node behind leaf2:1
run 5m
want events=0
sound

# When the first is removed, the second takes its place.
cut host00002
run 2s
want hosts=5 duplicates=0
run 1m
want events=0

# The newcomer is the one left out, even after a restart that finds it first, and with an empty log.
fabric
cut host00001
run 1s
copy-guid host00001 host00005 node
restore host00001
run 2s
duplicate is host00005 behind leaf2:2, and also the node behind leaf0:2
listed 1 leaf0:2 leads to a duplicate GUID
restart
run 2s
duplicate is host00005 behind leaf2:2, and also the node behind leaf0:2
want blocks=0
new-log
run 2s
duplicate is host00005 behind leaf2:2, and also the node behind leaf0:2
sound

# It is mended.
copy-guid host00001 host00005 none
reboot host00001
run 11s
want hosts=6 duplicates=0
sound

# Two hosts have one port GUID, and then the second is removed.
fabric
copy-guid host00004 host00002 port
run 2s
want hosts=5 duplicates=1
duplicate is host00002 behind leaf1:1, and also the node behind leaf2:1
run 1m
want events=0
cut host00004
run 2s
want hosts=5 duplicates=0
sound

# One has the GUID of the manager's own host.
fabric
copy-guid host00004 host00000 node
run 2s
duplicate is host00000 behind leaf0:1, and also the node behind leaf2:1
run 1m
want events=0
sound

# Two hosts of two ports are each cabled by another port, and so could be one.
fabric host0:A host1:A host1:B host2:B host2:A A:B
cut host1:2
cut host2:1
copy-guid host2 host1 node
run 2s
want hosts=2 duplicates=1
run 5m
want events=0
sound

# A switch comes with the GUID of one whose port of that number has no cable.
fabric host0:A A:B A:C B:host1 C:host2 A:D A:D A:E A:E
cut D:2
cut E
run 1s
copy-guid E D
restore E:2
run 3s
want switches=4 duplicates=1
duplicate is D behind A:4, and also the node behind A:7
run 5m
want events=0
restart
run 3s
duplicate is D behind A:4, and also the node behind A:7
sound
