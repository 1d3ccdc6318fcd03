# A switch that has restarted forwards nothing, whatever its LinearFDBTop says. If it will not take another, its 768
# blocks are still not read, since every LFT in the log would be that long from then on.
fabric
run 1s
wild
reboot leaf1
ignore-sets leaf1
run 15s
want smps<1000
mend leaf1
run 90s
want hosts=6
sound
