# No Set is sent while another master answers: not at the start, and not when one turns up later.
fabric
sm host00004 master
run 1m
want sets=0 ups=0 hosts=6
sm host00004 gone
run 5s
want ups=1
sound

sm host00002 master
run 1s
cut leaf1:3
run 1m
want sets=0 ups=0
sm host00002 gone
run 5s
want ups=1 cables=11
sound

# A master that only stops answering gets half a minute to recover.
sm host00002 master
run 1s
hang host00002
run 25s
want sets=0 ups=0
run 10s
want ups=1
sound
