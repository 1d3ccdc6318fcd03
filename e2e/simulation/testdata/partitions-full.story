# A host has room for 64 keys, and a switch's port for 32. A port that cannot hold its host's lets all pass.
fabric
many-partitions 1 31 host00002
run 1s
pkey-count leaf1:1 32
enforces leaf1:1 yes
many-partitions 1 32 host00002
run 1s
pkey-count host00002 33
enforces leaf1:1 no
said 'a switch port has no room for its host''s partitions'
many-partitions 1 65 host00002
run 1s
pkey-count host00002 64
said 'host00002:1 leaves out [0x0040 0x0041]'
sound

# With no room behind them, new keys take the places of those that left.
many-partitions 100 102 host00002
run 1s
pkeys host00002 7fff 0064 0065 0066
enforces leaf1:1 yes
sound
