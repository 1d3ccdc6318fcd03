# An observer sends no Set, whatever it finds, and says once for each change that it has caught up.
fabric
run 2s
sm host00004 master
observe yes
run 1m
want sets=0 ups=1 hosts=6
sound

# The master does nothing about a cut. After a while the LFTs are judged as they are.
cut leaf1:3
run 40s
want sets=0 ups=1 cables=11
said pairs of host ports are unreachable
said adaptive routing

# An LFT changes with no change to the cabling.
blank-lft spine1
run 40s
want sets=0 ups=1
run 5m
want sets=0 ups=0 events=0

# The same log then serves a takeover.
sm host00004 gone
observe no
run 2s
want ups=1
sound
