# Subscribers hear of ports and groups that come and go, and of devices' traps.
fabric
run 1s
subscribe host00001 0xffff
subscribe host00002 65
subscribe host00002 65
subscribe host00003 0xffff GID=host00005
subscribe host00002 256 -> status=0x200
unsubscribe host00002 64 -> status=0x200
get-table host00001 subscriptions -> count=3
cut host00004
run 100ms
told host00001 65:host00004 128:leaf2
told host00002 65:host00004
told host00003
restore host00004
run 100ms
told host00001 64:host00004 128:leaf2
join host00002 ff12::7 create
leave host00002 ff12::7
run 100ms
told host00001 66:ff12::7 67:ff12::7
run 10s
told host00001
told host00002

# A report is repeated until it is answered, and four times at most.
unsubscribe host00001 0xffff
cut host00005
run 1500ms
told host00003 65:host00005 65:host00005
run 1m
told host00001
told host00003
ignores host00002 65:host00005 65:host00005 65:host00005 65:host00005

# A port's subscriptions end when it goes, and nobody hears of another partition.
cut host00003
run 100ms
restore host00003
run 100ms
told host00002 65:host00003
get-table host00001 subscriptions -> count=1
partitions Default=0x7fff: ALL=limited, SELF=full; red=5: @host00001=full, @host00002;
run 1s
cut host00004
cut host00001
run 100ms
told host00002 65:host00001
