# A sweep on request finds an LFT that someone else changed. If it finds nothing, nothing follows.
fabric
run 2s
ask sweep
run 1s
want ups=0 sets=0 events=1
blank-lft spine1
ask sweep
run 1s
want ups=1
sound
