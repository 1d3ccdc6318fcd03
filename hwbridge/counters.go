package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

type counters struct{}

// count asks a few ports for their error counters, and reports those that rose.
func (b *Bridge) count() (more bool, err error) { return false, nil }

// takeCounters takes any packet of the performance class.
func (b *Bridge) takeCounters(packet *mad.Packet) {}
