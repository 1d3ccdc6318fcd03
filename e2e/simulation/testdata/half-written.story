# A path query while LFTs are half written ends with the path that the repair makes, and the repair completes.
# Whichever spine the two hosts use, one of the cuts breaks their way.
fabric
run 1s
cut leaf2:3
after 1 path host00001 host00004 &
run 100ms
want ups=1
answer host00001 -> DLID=@host00004
sound
restore leaf2:3
run 1s
cut leaf2:4
after 1 path host00001 host00004 &
run 100ms
want ups=1
answer host00001 -> DLID=@host00004
sound
