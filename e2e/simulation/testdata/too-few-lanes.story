# The engine that was asked for cannot route on one lane. A safe one takes over, and the plan says why.
fabric torus
engine lash
budget 1
run 1s
said routing by lash was set aside: LASH needs 2 VLs, but the budget is 1
routed-by updn
want ups=1 lanes=1
sound
