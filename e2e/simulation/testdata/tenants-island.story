# A part is cut off, with a host that is then removed. A new member does not wait for that.
fabric host0:a host1:a host2:a a:b b:c host3:c host4:b
run 2s
add-members host1 host3
run 1s
cut a:4
run 2s
remove-members host3
add-members host2
run 1s
talk host1 host2 yes

# The part comes back, but that host's switch does not respond. The new member steps back before the link is active.
unresponsive c
restore a:4
run 5s
talk host1 host2 no
mend c
run 12s
talk host1 host2 yes
talk host1 host3 no
sound
