# A manager that dies after the write of a reset, and before its acknowledgement, does not reset the link again.
fabric
run 1s
drain leaf1:3
run 1s
port reset leaf1:3
crash-after-set
run 11s
link-downs leaf1:3 1
undrain leaf1:3
run 1s
used leaf1:3
sound
