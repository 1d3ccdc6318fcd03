# Two hosts, back to back.
fabric host0:host1
run 1s
want ups=1 hosts=2
sound
