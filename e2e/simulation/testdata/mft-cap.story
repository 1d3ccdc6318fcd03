# No MLID is given that the smallest MFT lacks. A group waits for one to come free.
fabric
mft-cap leaf1 2
run 1s
member 1 all
member 2 all
run 1s
mlid 1 0xc001
mlid 2 0x0
quit 1 all
run 1s
mlid 2 0xc001
sound

# A smaller switch that comes later is left out of the groups that it has no room for.
mft-cap leaf2 1
run 11s
reaches 0xc001 host00000 host00001 host00002 host00003
said too small
