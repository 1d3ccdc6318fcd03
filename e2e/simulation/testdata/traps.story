# Each trap is repressed. Repeats are folded, and do not hold up a real failure.
fabric
run 1s
trap 129 leaf2 5000
trap 130 leaf2 1
trap 131 leaf2 1
trap 145 host00001 1
cut leaf1:3
run 100ms
want repressed=5004 ups=1 events<10 cables=11
sound

# A host gets its name after its link is up.
rename host00003 gpu17
run 100ms
want ups=1 blocks=0
lid gpu17
