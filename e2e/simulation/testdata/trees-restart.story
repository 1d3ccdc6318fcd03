# An MFT entry that reached a switch just after it restarted is found, though the switch has had no routes yet.
fabric
run 1s
member broadcast host00000
member broadcast host00001
run 1s
reboot leaf2
write-mft 0xc000 leaf2:3 leaf2:4
run 20s
reaches 0xc000 host00000 host00001
sound
