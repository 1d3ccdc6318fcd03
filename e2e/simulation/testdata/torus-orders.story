# One torus, discovered in several orders, gets the same VLs each time.
fabric torus
run 1s
rediscover host00013
rediscover sw4-1
want vls=2
sound
