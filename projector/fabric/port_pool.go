package fabric

import (
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/events"
)

// A PortPool lets several folds of one log hold each node's ports once. The zero value is ready, and safe for
// concurrent use.
type PortPool struct {
	mu     sync.Mutex
	latest map[events.GUID]pooledPorts
}

// pooledPorts are a node's in the fold that has come furthest.
type pooledPorts struct {
	ports []events.PortStatus
	seq   events.Seq
}

// Share takes a node as it is after an event, and gives it another fold's ports if those are the same. A nil pool
// does nothing.
func (p *PortPool) Share(seq events.Seq, node *Node) {
	if p == nil || node == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == nil {
		p.latest = map[events.GUID]pooledPorts{}
	}
	latest := p.latest[node.GUID]
	if slices.Equal(latest.ports, node.Ports) {
		node.Ports = latest.ports
	} else if seq >= latest.seq {
		p.latest[node.GUID] = pooledPorts{node.Ports, seq}
	}
}
