# A configured subnet prefix reaches every port, and stays when the setting goes.
fabric
run 1s
prefixed host00003 0xfe80000000000000
prefix 0xfec0000000000012
run 1s
prefixed host00003 0xfec0000000000012
prefix 0
run 1s
prefixed host00003 0xfec0000000000012

# A manager with an empty log finds it, even if its own link comes up late.
cut host00000
new-log
run 1s
said own port is down
want ups=0
restore host00000
run 2s
prefixed host00003 0xfec0000000000012
prefixed host00000 0xfec0000000000012

# The log knows it when no device does.
reboot host00000
reboot host00001
reboot host00002
reboot host00003
reboot host00004
reboot host00005
reboot leaf0
reboot leaf1
reboot leaf2
reboot spine0
reboot spine1
restart
run 2s
prefixed host00003 0xfec0000000000012
sound
