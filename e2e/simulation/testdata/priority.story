# A standby of lower priority is left alone. One of higher priority is handed the fabric, and we write no more.
fabric
priority 5
sm-rank host00004 3 1
sm host00004 standby
run 1m
role we master
sm-rank host00002 9 1
sm host00002 standby
run 2s
role host00002 master
role host00004 standby
role we standby
cut leaf1:3
run 1m
want sets=0 ups=0

# It hands back.
sm-rank host00002 1 1
hands-over host00002
run 1s
role we master
want ups=1 cables=11
sound

# A manager with another SM_Key is handed nothing, and cannot hand us anything.
sm-rank host00004 15 7
run 1m
role we master
role host00004 standby
sm host00004 master
run 2s
said another SM_Key
hands-over host00004
run 2s
role we standby
want sets=0
