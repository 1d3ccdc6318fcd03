package sim

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// errorCounts are a port's. The zero value is that of power-on.
type errorCounts struct{}

func (f *Fabric) answerCounters(request *mad.Packet) {}
