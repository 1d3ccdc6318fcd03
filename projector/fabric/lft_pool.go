package fabric

import (
	"slices"
	"sync"

	"github.com/fabricctl/fabricctl/events"
)

// An LFTPool lets several folds of one log hold each LFT once. Its LFTs never change: a write makes another. The zero
// value is ready, and safe for concurrent use.
type LFTPool struct {
	mu      sync.Mutex
	latest  map[events.GUID]pooledLFT
	scratch LFT
}

// A pooledLFT is a switch's in the fold that has come furthest.
type pooledLFT struct {
	lft LFT
	seq events.Seq
}

// Write returns what a switch holds after an event has changed some entries. It leaves held as it is.
func (p *LFTPool) Write(seq events.Seq, held LFT, change events.TableChange) LFT {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scratch = append(p.scratch[:0], held...).Write(change.Runs)
	latest := p.latest[change.Switch]
	if string(latest.lft) == string(p.scratch) {
		return latest.lft
	}
	lft := slices.Clip(slices.Clone(p.scratch))
	if p.latest == nil {
		p.latest = map[events.GUID]pooledLFT{}
	}
	if seq >= latest.seq {
		p.latest[change.Switch] = pooledLFT{lft, seq}
	}
	return lft
}
