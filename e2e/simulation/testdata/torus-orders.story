# One torus, discovered in several orders, gets the same lanes each time.
fabric torus
run 1s
rediscover host00013
rediscover sw4-1
want lanes=2
sound
