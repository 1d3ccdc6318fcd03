# Ports get the LIDs of a guid2lid, and those of an absent host are kept for it. Of two lines that clash the first stands.
fabric
cut host00005
guid2lid host00005=1 host00001=8/2 host00002=9 host00003=50000 leaf1=300
run 1s
addressed leaf0=2 host00001=8/2 leaf1=300
said does not get the LID 9 of guid2lid, since host00001:1 has LIDs 8 to 11
said does not get the LID 50000 of guid2lid, since that is no unicast address
remembered host00005=1 host00002=4
restore host00005
run 1s
addressed host00005=1
sound

# A running port keeps what it has, whatever the file says.
new-log
guid2lid host00001=100/2
run 1s
addressed host00001=8/2
said since it keeps LIDs 8 to 11
