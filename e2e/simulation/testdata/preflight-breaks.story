# Preflight fails on each thing that a takeover would break, and on nothing that is merely possible.
fabric
run 1s
sm host00004 master
adaptive leaf1 off
virtual host00002 0
preflight breaks

sm-key host00004 7
preflight breaks sm_key
said give its key with --keys: host00004:1
hang host00004
preflight breaks
said the SM_Key of a manager that does not answer: host00004:1
sm host00004 gone

adaptive leaf1 on
preflight breaks adaptive_routing
said credit loops: leaf1
adaptive leaf1 off

virtual host00002 3
preflight breaks virtual_ports
said or groups: host00002:1
virtual host00002 0

# Another M_Key shows, then hides behind 0, then silences the port.
tamper host00003 m-key 9
preflight breaks m_key
tamper host00003 protection 1
preflight breaks m_key
tamper host00003 protection 2
preflight breaks reach
said it may have another M_Key: leaf1:2

fabric
router host00005
run 1s
preflight breaks routers
said would stop: host00005:1

fabric
many-partitions 1 64 host00002
preflight breaks partitions
said no room for all their partitions: host00002:1

fabric
cut host00000
preflight breaks reach
said our own port is down
