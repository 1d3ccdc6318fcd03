# The only limited member is unplugged during a takeover, so the fabric seems open. It stays limited.
fabric
partitions Default,ipoib: ALL=full, @host00003=limited;
run 1s
cut host00003
new-log
run 2s
restore host00003
run 2s
pkeys host00003 7fff
pkeys host00002 ffff
sound

# Tenants that come after a restart keep their PKeys too, as far as their switch ports agree.
fabric
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00001=full, @host00002=full, @host00004; b=0x20,indx0: @host00005;
run 1s
cut host00002
cut host00003
cut host00004
cut host00005
new-log
run 2s
restart
run 2s
set-pkey host00003 0 ffff
set-pkey host00003 1 8010
set-pkey host00004 1 8010
restore host00002
restore host00003
restore host00004
restore host00005
run 2s
pkeys host00002 7fff 8010
pkeys host00003 7fff
pkeys host00004 7fff 0010
pkeys host00005 0020 7fff
said 'new ports keep only the PKeys that their switch ports have too'
said 'no master told of the IPoIB broadcast groups of some partitions'
said partitions=[0x0020]
sound

# From then on the log has them.
reboot host00002
run 20s
pkeys host00002 7fff 8010
sound

# A port that comes with what it has at power-on gets what is left for any port.
fabric
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00001=full;
cut host00003
run 1s
new-log
run 2s
restore host00003
run 2s
pkeys host00003 7fff
said 'new ports have no PKeys to keep'
said ports=[host00003:1]
sound

# A file is the last word.
fabric
partitions Default,ipoib: ALL=full; a=0x10: @host00003=full;
run 1s
cut host00003
run 1s
partitions Default,ipoib: ALL=full;
restart
run 2s
restore host00003
run 2s
pkeys host00003 ffff
sound

# So is a standby's file that agrees with the ports, for the partitions that it has. One host was removed from a while
# it was unplugged, and another is in a partition that the file lacks.
fabric
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00002=full, @host00003=full; b=0x20: @host00004=full;
run 1s
cut host00003
cut host00004
run 1s
new-log
partitions Default,ipoib: ALL, SELF=full; a=0x10: @host00002=full;
sm host00001 master
sm-rank host00001 5 1
run 2s
role we standby
sm host00001 gone
run 5s
restore host00004
run 2s
restore host00003
run 2s
pkeys host00004 7fff 8020
pkeys host00003 7fff
sound
