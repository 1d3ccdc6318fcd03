# With more ports than a switch's LFT holds nothing is written, and the plan says why. Unplugging some is enough.
fabric
lft-cap spine1 10
run 1m
want ups=0 blocks=0 events<5
said '11 ports need a LID, but the fabric''s smallest LFT has room for 9'
cut host00004
cut host00005
run 20s
want ups=1 hosts=4
sound
