# Two commands that together cut a switch off write the last cable at the port that stays in reach.
fabric
run 1s
port disable leaf1:3 force
port disable leaf1:4 force
run 11s
disabled leaf1:3 spine1:2
port enable leaf1:3
port enable leaf1:4
run 22s
disabled
want hosts=6
sound

# An enable withdraws a disable whose plan is already in the log.
port disable leaf2:3
step-until-port-plan
port enable leaf2:3
run 11s
disabled
used leaf2:3

# The manager's own port can be enabled again after a restart.
port disable leaf0:1 force
run 11s
restart
run 11s
port enable leaf0:1
run 11s
disabled
want hosts=6
sound
