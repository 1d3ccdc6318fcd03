# A sweep on request finds a table that someone else changed. If it finds nothing, nothing follows.
fabric
run 2s
ask sweep
run 1s
want ups=0 sets=0 events=1
scribble spine1
ask sweep
run 1s
want ups=1
sound
