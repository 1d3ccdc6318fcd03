# Both ports of one adapter are on one switch. Each has its own LID and last hop, and either outlives the other.
fabric host0:A host1:A host1:A host2:B A:B
run 1s
want ups=1 cables=5
sound
cut host1:1
run 1s
want ups=1 cables=4
sound
restore host1:1
cut host1:2
run 1s
want cables=4
sound
