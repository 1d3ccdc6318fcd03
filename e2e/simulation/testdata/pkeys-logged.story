# A start that finds the PKey tables as the log has them logs none.
fabric
partitions a=0x10: @host00002=full; b=0x20: @host00002, @host00003;
run 1s
partitions b=0x20: @host00002, @host00003;
run 1s
pkeys host00002 7fff 0000 0020
restart
run 1s
want bytes<250
sound

# A host that returns has its PKeys at the same indexes, and its table is read only once.
cut host00002
run 1s
restore host00002
run 1s
want smps<38
pkeys host00002 7fff 0000 0020
sound

# A start finds what a host has written itself, and the router takes it away.
set-pkey host00003 2 8010
restart
run 1s
pkeys host00003 7fff 0020
sound
