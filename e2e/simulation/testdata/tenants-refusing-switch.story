# A former member is unresponsive, and its switch ignores the Set that would shut it out. That switch is left out of
# the fabric, but still forwards the host's packets. So the partition gets no new member until the switch obeys.
fabric host0:a host1:a host2:a a:b host3:b
run 2s
add-members host1 host3
run 1s
unresponsive host3
ask sweep
run 15s
ignore-sets b
remove-members host3
add-members host2
run 5s
want switches=1 unknown=0
said gets no new member
talk host1 host2 no
mend b
mend host3
run 2m
talk host1 host2 yes
talk host1 host3 no
sound
