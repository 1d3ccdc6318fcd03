# A cable joins two leaves, and then one of them loses an uplink, and then the other too.
fabric host0:A host1:A host2:B host3:B host4:C host5:C A:X A:Y B:X B:Y C:X C:Y A:B
run 1s
want ups=1 cables=13
sound
cut B:3
run 1s
want ups=1 cables=12
sound
cut A:4
run 1s
want ups=1 cables=11
sound
restore B:3
restore A:4
run 1s
want cables=13
sound
