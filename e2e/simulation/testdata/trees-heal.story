# A tree is repaired after unicast, and keeps its healthy MFT entries.
fabric
run 1s
member broadcast all
member 1 host00000 host00002
run 1s
cut leaf2:3
run 1s
want ups=1
reaches 0xc000 host00000 all
rewrote 4
sound
restore leaf2:3
run 1s
want ups=1
rewrote 0
sound

# A switch that has restarted gets its entries again, and a manager that has restarted writes none.
reboot spine0
run 11s
sound
restart
run 1s
want ups=1 events=3
sound

# Trees leave a cable that is drained.
drain leaf1:3
run 1s
cut leaf1:3
reaches 0xc000 host00002 all
run 1s
restore leaf1:3
run 1s

# A host that leaves the fabric leaves its groups.
cut host00002
run 1s
reaches 0xc001 host00000
sound

# A cut in the middle of the writing is healed without a wait for any timeout.
member 2 all
after 1 cut spine1
run 100ms
want ups=1
sound
multicast-pauses 0

# A switch that refuses its entries is asked again, at a slow pace, and stays in the fabric.
reject-sets leaf2
member 3 all
run 20s
want events<12 ups<2 switches=4
said did not take its MFT
mend leaf2
run 6s
sound
