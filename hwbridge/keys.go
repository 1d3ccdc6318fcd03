package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// Keys are a fabric's secrets. They never reach the log.
type Keys struct {
	Port       mad.Key // M_Key, without which ports refuse to be managed; 0 leaves them open
	Protection uint8
	Lease      uint16  // in seconds
	Manager    mad.Key // SM_Key, by which managers know each other
	Admin      mad.Key // SA_Key, which marks a query as trusted
}
