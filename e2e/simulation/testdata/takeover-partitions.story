# A manager with an empty log keeps the partitions that ports have, even if its own link comes up late.
fabric
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00002=full, @host00003; b=0x20,indx0: @host00004=full, @host00005;
run 1s
cut host00000
retire
run 1s
restore host00000
run 2s
said keeping the fabric's settings
keys host00001 7fff
keys host00002 7fff 8010
keys host00003 7fff 0010
keys host00004 8020 7fff
sound

# A host that restarts gets them back.
reboot host00004
run 20s
keys host00004 8020 7fff
sound

# One that has just restarted holds 0xffff, which nobody gave it.
reboot host00005
retire
run 2s
keys host00005 7fff
keys host00004 8020 7fff
sound

# A host has given itself a PKey that its switch port drops. A start would refuse, and a standby leaves that PKey out.
fabric
partitions Default,ipoib: ALL=full; a=0x10: @host00002=full, @host00003;
run 1s
retire
rival host00001 master
rank host00001 5 1
run 2s
role we standby
pkey host00004 1 8010
pkey host00003 1 8010
preflight breaks partitions
said ports have PKeys that their switch ports do not allow
rival host00001 gone
run 5s
said some ports keep only the partitions that are certain
keys host00002 ffff 8010
keys host00003 ffff 0010
keys host00004 ffff
sound
