# A host that leaves a partition while it is unresponsive is shut out at its switch port. If the switch ignores that
# too, no cable is left to take out of use, so the whole switch goes, and the rest of the fabric converges.
fabric
partitions 'Default=0x7fff: ALL=full; a=1: @host00002=full, @host00004=full;'
run 1s
unresponsive host00002
ask sweep
run 15s
want unresponsive=1
ignore-sets leaf1
partitions 'Default=0x7fff: ALL=full; a=1: @host00004=full, @host00005=full;'
run 15s
want events<100 switches=4
mend leaf1
mend host00002
run 2m
want hosts=6 unresponsive=0
sound
