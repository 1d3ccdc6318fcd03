# A switch that refuses its writes does not keep the rest from converging, and gets another chance.
fabric
reject-sets spine1
run 30s
want ups=1 hosts=6 switches=4 events<30
said a write failed
sound
mend spine1
run 2m
want switches=5 cables=12
sound
