package mad

import "github.com/fabricctl/fabricctl/events"

// SMState is what a subnet manager says that it is doing.
type SMState uint8

// The states of a manager.
const (
	NotActive SMState = iota
	Discovering
	Standby
	Master
)

// What a Set of SMInfo asks for.
const (
	Handover    Modifier = iota + 1 // be master in my place
	Acknowledge                     // I have taken over from you
	Disable                         // never become master
	SetStandby                      // be a standby again
	Discover                        // read the fabric again
)

// SMInfo is how managers learn of each other.
type SMInfo struct {
	GUID     events.GUID // of its port
	SMKey    Key
	ActCount uint32 // rises while the manager lives
	Priority uint8
	State    SMState
}

func (s *SMInfo) layout(c codec) {
	bits(c, 0, 64, &s.GUID)
	bits(c, 64, 64, &s.SMKey)
	bits(c, 128, 32, &s.ActCount)
	bits(c, 160, 4, &s.Priority)
	bits(c, 164, 4, &s.State)
}

// DecodeSMInfo reads the attribute.
func DecodeSMInfo(data *Data) (s SMInfo) {
	s.layout(codec{data: data})
	return s
}

// Encode writes the attribute.
func (s SMInfo) Encode() (data Data) {
	s.layout(codec{&data, true})
	return data
}

// Outranks says whether s should be master rather than other.
func (s SMInfo) Outranks(other SMInfo) bool {
	return s.Priority > other.Priority || s.Priority == other.Priority && s.GUID < other.GUID
}
