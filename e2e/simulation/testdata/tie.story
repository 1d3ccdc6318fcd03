# Winning the tie on GUID takes the fabric from nobody: we look inactive, and take over only when the master ends.
fabric
priority 5
sm-rank host00004 5 1
sm host00004 master
run 1m
role we inactive
want sets=0
sm host00004 gone
run 2s
role we master
sound

# Nor do we hand over to the winner of a tie.
sm-rank leaf0 5 1
sm leaf0 standby
run 1m
role we master
role leaf0 standby
