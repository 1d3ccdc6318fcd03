# The engine that was asked for cannot route on one VL. A safe one takes over, and the plan says why.
fabric torus
engine lash
vls 1
run 1s
said routing by lash was set aside: LASH needs 2 VLs, but the budget is 1
routed-by updn
want ups=1 vls=1
sound
