# A manager with an empty log keeps the partitions that ports have, even if its own link comes up late.
fabric
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00002=full, @host00003; b=0x20,indx0: @host00004=full, @host00005;
run 1s
cut host00000
new-log
run 1s
restore host00000
run 2s
said 'keeping the fabric''s settings'
pkeys host00001 7fff
pkeys host00002 7fff 8010
pkeys host00003 7fff 0010
pkeys host00004 8020 7fff
sound

# A host that restarts gets them back.
reboot host00004
run 20s
pkeys host00004 8020 7fff
sound

# One that has just restarted holds 0xffff, which nobody gave it.
reboot host00005
new-log
run 2s
pkeys host00005 7fff
pkeys host00004 8020 7fff
sound

# A host has given itself a PKey that its switch port drops. A start would refuse, and a standby leaves that PKey out.
fabric
partitions Default,ipoib: ALL=full; a=0x10: @host00002=full, @host00003;
run 1s
new-log
sm host00001 master
sm-rank host00001 5 1
run 2s
role we standby
set-pkey host00004 1 8010
set-pkey host00003 1 8010
preflight breaks partitions
said ports have PKeys that their switch ports do not allow
sm host00001 gone
run 5s
said some ports keep only the partitions that are certain
pkeys host00002 ffff 8010
pkeys host00003 ffff 0010
pkeys host00004 ffff
sound
