package embedded

import (
	"fmt"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// EveryHost stands for all hosts in a subject.
const EveryHost events.Name = "*"

// FromHostSubject is where a host's bridge speaks to the server. The subject is what proves who speaks.
func FromHostSubject(fabric events.Fabric, host events.Name) string {
	return hostSubject(fabric, "from-host", host)
}

// FromBridgeKeySubject is where the server hears what was sent to FromHostSubject with the Bridge role's key.
func FromBridgeKeySubject(fabric events.Fabric, host events.Name) string {
	return hostSubject(fabric, "from-bridge-key", host)
}

// ToHostSubject is where the server speaks to a host's bridge. It never uses a reply subject that a host names.
func ToHostSubject(fabric events.Fabric, host events.Name) string {
	return hostSubject(fabric, "to-host", host)
}

func hostSubject(fabric events.Fabric, way string, host events.Name) string {
	return fmt.Sprintf("fabricctl.%s.%s.%s", fabric, way, strings.ReplaceAll(string(host), ".", "~"))
}

// HostOf returns the host that one of these subjects names.
func HostOf(subject string) events.Name {
	return events.Name(strings.ReplaceAll(subject[strings.LastIndexByte(subject, '.')+1:], "~", "."))
}
