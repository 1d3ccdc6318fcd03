# 10,000 link-state traps a second from one switch cost one event a second, and one read a millisecond.
fabric
run 2s
storm 128 leaf2 3s
want repressed=30000 events<5 smps<3100 sets=0

# A failure elsewhere heals within a few traps, and so does one on that switch, whose trap is the storm's own.
cut leaf1:3
storm 128 leaf2 1ms
want ups=1 cables=11 smps<40
storm 128 leaf2 700ms
cut leaf2:3
storm 128 leaf2 2ms
want ups=1 cables=10 smps<40
sound

# Nor is it lost if its trap is the last.
storm 128 leaf2 700ms
restore leaf2:3
run 2ms
want ups=1 cables=11

# Traps about errors cost a few reads a second, and hold up no link-state trap.
storm 129 leaf2 3s
want repressed=30000 events<5 smps<80 sets=0
restore leaf1:3
storm 129 leaf2 700ms
cut leaf2:4
storm 129 leaf2 1ms
want ups=1 cables=11
sound

# The storm does not date the incident, and the sweep still finds what no trap told.
listed 1 leaf2:4 - spine1:3 went down; cut off 8 for 100µs
reboot leaf0
storm 128 leaf2 11s
want ups=1
sound

# A trap may hold a key.
run 2s
wrong-key leaf1
