# With no file, a restart reads the partitions from the ports. That undoes no command, even one that is half written.
fabric
run 2s
add-members host00001 host00002 host00003 host00004 host00005
run 1s
remove-members host00001 host00003
after 1 restart
run 2s
talk host00001 host00002 no
talk host00003 host00002 no
talk host00004 host00002 yes

# A host that was removed while it was unplugged does not bring the PKey back, and one that was added gets it.
cut host00004
cut host00001
run 1s
remove-members host00004
add-members host00001
run 1s
restart
run 2s
restore host00004
restore host00001
run 2s
talk host00004 host00002 no
talk host00001 host00002 yes

# A host that does not respond is shut out at its switch port, before another gets the PKey.
unresponsive host00002
remove-members host00002
add-members host00003
run 5s
pkeys host00002 ffff 8100
pkeys leaf1:1 ffff
talk host00003 host00001 yes
mend host00002
run 12s
pkeys host00002 ffff
sound

# Nothing shuts out a host behind a switch that does not respond, so a new member waits.
unresponsive leaf2
remove-members host00005
add-members host00002
run 5s
said partition 0x0100 gets no new member while host00005:1
talk host00002 host00001 no
talk host00003 host00001 yes
mend leaf2
run 12s
talk host00002 host00001 yes
talk host00005 host00001 no
sound
