# On a fabric that is just as we would have it, only multicast starts anew.
fabric
partitions Default,ipoib: ALL=full; a=0x10: @host00002=full, @host00003; b=0x20: @host00004;
preflight changes lids multicast partitions reach routes
run 1s
preflight changes multicast

partitions a=0x10: @host00002; b=0x20,indx0: @host00004; c=0x30: @host00005=full;
preflight changes multicast partitions
said full members of 0x0010 become limited: host00002:1
said ports leave 0x0010, which the configuration does not give them: host00003:1
said 0x0020 moves to another index, which breaks the connections in it: host00004:1
said ports join 0x0030 as full members: host00005:1
said IPoIB would have no carrier
run 1s
preflight changes multicast

tamper leaf1:1 mtu 4
tamper host00002 mtu 4
preflight changes mtu multicast
said links go from 2048 to 4096 bytes
tamper leaf1:1 vls 1
tamper host00002 vls 1
preflight changes lanes mtu multicast
said links go from 1 to 8 VLs

# Two ports share a LID.
fabric
run 1s
tamper host00005 lid 2
preflight changes lids multicast routes
said ports get another LID: host00005:1

# The other manager has not yet mended a cut.
fabric
run 1s
cut leaf1:3
preflight changes multicast routes

# LFTs that need two VLs.
fabric torus
run 1s
preflight changes lanes multicast
said paths use 2 VLs
said paths have SLs now
