# A master whose log fails stays on while there is nobody else, yields to any standby, and then will not be chosen.
fabric
priority 9
run 1s
trouble yes
run 1m
role we master
rival host00004 standby
run 2s
role host00004 master
role we inactive
trouble no
run 1s
role we standby
offer host00004
run 1s
role we master
sound
