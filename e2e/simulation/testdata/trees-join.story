# Joins and leaves change only their own entries, and nobody says that the subnet is up.
fabric
run 1s
mlid broadcast 0xc000
mft-entries 0
member broadcast host00000 host00001
run 1s
mft-entries 1
reaches 0xc000 host00000 host00001
member broadcast all
run 1s
want ups=0 blocks=0 events=1
mft-entries 4
sound
quit broadcast host00003
run 1s
want ups=0 sets=1
reaches 0xc000 host00000 host00001 host00002 host00004 host00005

# A port that only sends gets nothing, and does not keep a group alive.
member 1 host00000
sender 1 host00005
run 1s
mlid 1 0xc001
reaches 0xc001 host00005 host00000
reaches 0xc001 host00000
sound

# An MLID is given again only once no switch holds it.
quit 1 host00000
member 2 host00002 host00004
mlid 1 0x0
mlid 2 0xc002
run 1s
member 3 host00001 leaf2
mlid 3 0xc001
run 1s
reaches 0xc001 host00001 leaf2
sound

# The broadcast group outlives its members.
quit broadcast all
run 1s
mlid broadcast 0xc000
reaches 0xc000 host00000
sound
