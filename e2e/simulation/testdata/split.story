# The fabric splits during a reroute. Meanwhile another manager runs the far half, and is gone when it rejoins.
fabric
run 1s
cut leaf2:3
after 12 cut leaf2:4
run 2s
want hosts=4
set-sm-lid leaf2 999
set-sm-lid host00004 999
set-sm-lid host00005 999
cut leaf1:3
after 12 restore leaf2
run 11s
want hosts=6
sm-lid leaf2 host00000
sm-lid host00004 host00000
registered host00004 2
registered host00005 2
registered host00002 1
sound
