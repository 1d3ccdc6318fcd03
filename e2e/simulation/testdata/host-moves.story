# A host appears on a new port before its old link is seen down. It keeps its LID.
fabric
cut host00005
run 1s
lid host00002
move host00002 leaf2 2
run 3s
want ups=1 hosts=5 cables=11
lid host00002
sound
