# A master whose log fails stays on while there is nobody else, yields to any standby, and then will not be chosen.
fabric
priority 9
run 1s
log-fails yes
run 1m
role we master
sm host00004 standby
run 2s
role host00004 master
role we inactive
log-fails no
run 1s
role we standby
hands-over host00004
run 1s
role we master
sound
