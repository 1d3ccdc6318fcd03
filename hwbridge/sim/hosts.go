package sim

// hosts is what the fabric's hosts have asked the subnet administrator, and been told.
type hosts struct{}
