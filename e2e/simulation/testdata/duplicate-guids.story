# Two hosts share a GUID. Both places are reported, and the rest keeps running.
fabric
copy-guid host00004 host00002
run 1s
said two nodes share a GUID
said behind leaf1:1
said behind leaf2:1
want ups=1 hosts=5
sound
cut leaf1:3
run 1s
want ups=1
sound
run 5m
want events=0

# And two switches.
fabric
copy-guid leaf2 leaf1
run 1s
said two nodes share a GUID
want ups=1 hosts=4
sound
run 5m
want events=0

# A switch with another's GUID may be cabled on other ports than that one, and come later.
fabric host0:A A:B A:C B:host1 C:host2 host3:D host4:D D:A
cut D
run 1s
copy-guid D A
restore D
run 1s
said two nodes share a GUID
want hosts=3
sound
run 5m
want events=0
