# Another manager's trees are read, and reach their hosts until those have had time to join again.
fabric
run 1s
observe yes
write-mft 0xc000 leaf0:1 leaf0:4 spine1:1 spine1:2 leaf1:4 leaf1:1
write-mft 0xc001 leaf2:1 leaf2:2
run 20s
want sets=0
sound
observe no
run 1s
member broadcast host00001
member 1 host00001
run 1s
mlid 1 0xc002
reaches 0xc000 host00001 host00000 host00002
reaches 0xc001 host00004 host00005
member broadcast host00000
run 30s
reaches 0xc000 host00001 host00000
multicast-pauses 0
sound

# A tree that circles is stopped before anything else is written.
write-mft 0xc005 leaf0:3 leaf0:4 leaf1:3 leaf1:4 spine0:1 spine0:2 spine1:1 spine1:2
restart
run 1s
multicast-pauses 1
sound
