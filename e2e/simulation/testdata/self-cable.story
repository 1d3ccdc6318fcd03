# A cable joins two ports of one switch. It is accepted, and never routed over.
fabric host0:A host1:B A:B A:B B:B
run 1s
want ups=1 cables=5
sound
unused B:4
unused B:5
cut B:2
run 1s
want ups=1 cables=4
sound
unused B:4
unused B:5
