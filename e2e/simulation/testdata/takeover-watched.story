# While we watch, another manager renumbers a host and reroutes. We remember that host when it has left, and at
# the takeover the other's LIDs and LFTs stand, whatever we had decided before.
fabric
run 1s
addressed host00003=6
observe yes
reboot host00003
reboot host00004
other-sm guid2lid host00003=40 host00004=6
run 1s
want sets=0
cut host00003
run 20s
remembered host00003=40 host00004=6
observe no
run 1s
want ups=1 blocks=0
routed-by found
restore host00003
run 1s
addressed host00003=40 host00004=6
sound

# The same if the other came and went while we were stopped.
reboot host00003
other-sm guid2lid host00003=50
run 1s
want ups=1 blocks=0
addressed host00003=50
remembered host00003=50
sound
