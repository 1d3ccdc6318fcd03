# Linux's IPoIB comes up, finds a peer and goes down again: alone, beside other members, and on several VLs.
fabric
run 1s
ipoib host00001 host00004
groups host00001 any -> count=1 MGID=broadcast MLID=0xc000
join host00002 broadcast
join host00002 ff12:401b:ffff::1 create MTU=4 Rate=3
ipoib host00003 host00002
groups host00001 any -> count=2
run 1s
sound
fabric torus
run 1s
ipoib host00003 host00017
