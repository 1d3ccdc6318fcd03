# A switch is lost and returns, each as one change, and keeps its LID.
fabric
run 1s
lid spine0
cut spine0
run 30ms
want ups=1 switches=4 unresponsive=0
sound
restore spine0
run 30ms
want ups=1 switches=5
lid spine0
sound
