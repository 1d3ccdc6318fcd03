# A second cable fails while the first repair is being written.
fabric
run 1s
cut leaf1:3
after 17 cut leaf2:4
run 20s
want cables=10
sound
