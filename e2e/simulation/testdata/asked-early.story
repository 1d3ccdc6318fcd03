# A master asks who we are as soon as our port claims a manager, which is before we have read that port.
fabric
priority 9
role we discovering
run 1s
role we master
sound
