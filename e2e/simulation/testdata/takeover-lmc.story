# A manager with an empty log takes over a fabric whose hosts have four LIDs each. It keeps them, and the LFTs.
fabric
lmc 2
cut host00005
run 1s
addressed leaf0=1 host00000=4/2 host00004=20/2
new-log
run 1s
want ups=1 blocks=0
addressed leaf0=1 host00000=4/2 host00004=20/2
said new ones get it only with --lmc
routed-by found
sound

# A host that reboots gets its range back, a new one gets what is configured, and a cut heals all of them.
reboot host00004
restore host00005
run 20s
addressed host00004=20/2 host00005=26
cut leaf1:3
run 1s
routed-by found
sound
