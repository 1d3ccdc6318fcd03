# Switches in a chain vanish and return together, and keep their LIDs.
fabric host0:A A:B B:C C:D D:host1 C:C
run 1s
lid D
lid host1
cut B:1
run 1s
want ups=1 switches=1 hosts=1
restore B:1
run 1s
want ups=1 switches=4 cables=6
lid D
lid host1
sound

# A new switch vanishes before it has a LID, and nothing of it remains.
fabric host0:A A:B B:host1
cut A:2
run 1s
restore A:2
after 8 cut A:2
run 1s
want switches=1 hosts=1
remembered B=0 host1=0
sound
