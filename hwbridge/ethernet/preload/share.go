package preload

import (
	"sync"

	"github.com/fabricctl/fabricctl/events"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
)

// A share divides a host's connections among its users as a switch divides its buffer, by a dynamic threshold:
// a user gets another only while they have fewer than are free. So one takes at most half, and the next a quarter.
type share struct {
	mu  sync.Mutex
	ids map[events.ConnectionID]bool
}

func newShare() *share { return &share{ids: map[events.ConnectionID]bool{}} }

// take also refuses an ID that is in use, since a user could search for a record that has the ID of another's.
func (s *share) take(id events.ConnectionID, has int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ids[id] || has >= bridge.MostConnections-len(s.ids) {
		return false
	}
	s.ids[id] = true
	return true
}

func (s *share) release(id events.ConnectionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.ids, id)
}
