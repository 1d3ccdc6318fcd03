# Ports have their partitions, and switches enforce them, before any link is active.
fabric
partitions a=0x10: @host00002=full, @host00003; b=0x20: @host00002, @leaf1=full;
always keyed
run 1s
pkeys host00000 ffff
pkeys host00002 7fff 8010 0020
pkeys host00003 7fff 0010
pkeys leaf1 7fff 8020
pkeys leaf1:1 7fff 8010 0020
enforces leaf1:1 yes
enforces leaf1:3 no
sound

# So too after a host or a switch has forgotten them.
reboot host00002
run 11s
pkeys host00002 7fff 8010 0020
reboot leaf1
run 11s
pkeys leaf1 7fff 8020
pkeys leaf1:1 7fff 8010 0020
sound

# A changed file bounces no port. A key that stays keeps its index, and a new one does not take that of one that left.
always active
partitions c=0x5: @host00002; b=0x20: @host00002=full, @leaf1=full; a=0x10: @host00003;
run 1s
pkeys host00002 7fff 0000 8020 0005
pkeys leaf1:1 7fff 8020 0005
want ups=1 sets=2
sound

# PKey tables that are right are not written again, and once they are known, not even read.
partitions c=0x5: @host00002; renamed=0x20: @host00002=full, @leaf1=full; a=0x10: @host00003;
run 100ms
want ups=1 sets=0 smps<3
restart
run 1s
pkeys host00002 7fff 0000 8020 0005
sound

# indx0 moves the default partition aside, and it returns.
partitions c=0x5,indx0: @host00002; b=0x20: @host00002=full;
run 1s
pkeys host00002 0005 0000 8020 0000 7fff
partitions Default=0x7fff: ALL=full; b=0x20: @host00002=full;
run 1s
pkeys host00002 ffff 0000 8020
sound
