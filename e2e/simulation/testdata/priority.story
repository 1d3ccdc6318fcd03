# A standby of lower priority is left alone. One of higher priority is handed the fabric, and we write no more.
fabric
priority 5
rank host00004 3 1
rival host00004 standby
run 1m
role we master
rank host00002 9 1
rival host00002 standby
run 2s
role host00002 master
role host00004 standby
role we standby
cut leaf1:3
run 1m
want sets=0 ups=0

# It hands back.
rank host00002 1 1
offer host00002
run 1s
role we master
want ups=1 cables=11
sound

# A manager with another SM_Key is handed nothing, and cannot hand us anything.
rank host00004 15 7
run 1m
role we master
role host00004 standby
rival host00004 master
run 2s
said another SM_Key
offer host00004
run 2s
role we standby
want sets=0
