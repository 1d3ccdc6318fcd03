# A switch restarts between sweeps, with no trap. Its whole LFT is written again.
fabric
run 2s
lid leaf1
reboot leaf1
run 11s
want ups=1 hosts=6
lid leaf1
sound
