# A switch offers to enforce partitions, and then ignores the setting. It is named, and the fabric comes to rest.
fabric
unenforcing leaf1
run 2m
said does not take the setting
want hosts=6 unresponsive=0
run 5m
want events=0
