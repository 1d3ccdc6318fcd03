# A quarantine is only in our log, so neither a higher priority nor a plain handover takes the fabric while it lasts.
fabric
policy 3 20s 1h
run 1s
flap leaf1:3 3
quarantined 1
sm-rank host00004 9 1
sm host00004 standby
run 10s
said we stay master
said leaf1:3 - spine0:2 (quarantined)
ask handover
run 1s
role we master
unused leaf1:3
release spine0
run 2s
role host00004 master
