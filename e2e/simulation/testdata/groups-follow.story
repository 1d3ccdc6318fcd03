# When the broadcast group gets another MTU, hosts join their IP groups again with that, and do not leave first.
fabric
partitions Default,ipoib: ALL=full;
run 1s
join host00001 ff12:601b:ffff::1 create MTU=4 Rate=3 -> MLID=0xc001
join host00001 ff12::7 create MTU=4
partitions Default,ipoib,mtu=5: ALL=full;
run 1s
join host00001 ff12:601b:ffff::1 create MTU=5 Rate=3 -> MLID=0xc001 MTU=5
join host00002 ff12:601b:ffff::1 create MTU=5 Rate=3 -> MLID=0xc001 MTU=5
join host00002 ff12::7 -> MTU=4

# A group that no link can carry is foreseen, and a refusal says why.
partitions Default,ipoib,rate=24: ALL=full; a=0x10: 0x1234;
preflight changes multicast
said 'ports cannot join ff12:401b:ffff::ffff:ffff: its MTU or rate is above their links'': host00000:1'
said 'or wrong, as a node''s GUID is: 0x0000000000001234'
run 1s
join host00003 broadcast -> status=0x200
said 'a join is refused, since the port''s link is too slow'
