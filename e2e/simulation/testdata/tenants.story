# A tenant costs two SMPs a host: one for its port, and one for its switch port. No link bounces, and nothing is swept.
fabric
run 2s
always active
add-members host00001 host00002 host00004
run 100ms
want smps=6 sets=6
pkeys host00001 ffff 8100
pkeys leaf1:1 ffff 8100
registered host00001 1
join-tenant host00001 host00002 host00004
run 100ms
reaches 0xc001 host00001 host00002 host00004

# A host that leaves is out of the partition's groups, also if the SA had just granted it a join.
remove-members host00004
join-tenant host00004
run 100ms
talk host00001 host00004 no
reaches 0xc001 host00001 host00002

# Its index stays free, and is the partition's again when it returns.
partitions Default=0x7fff,ipoib: ALL=full; other=0x20: @host00004;
run 100ms
pkeys host00004 ffff 0000 0020
add-limited host00004
run 100ms
pkeys host00004 ffff 0100 0020

# The PKey passes to another tenant, and the two never meet. That holds after each Set of any story.
remove-members
add-members host00000 host00003
run 100ms
talk host00000 host00003 yes
talk host00001 host00002 no
mft-entries 0
sound

# Nor do they when one file passes it on, and the new member's SMPs would go first.
fabric
run 2s
partitions Default,ipoib: ALL=full; blue=0x100: @host00004=full, @host00005=full;
add-members host00005
run 1s
partitions Default,ipoib: ALL=full; blue=0x100: @host00001=full;
run 1s
talk host00001 host00005 no
sound
