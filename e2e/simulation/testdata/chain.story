# Switches in a chain vanish and return together, and keep their LIDs. A cable may join a switch to itself.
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
