package stream

import (
	"fmt"
	"sync"
	"sync/atomic"
)

// stalls records why appends make no progress.
type stalls struct {
	suspension atomic.Pointer[error]
	retrying   sync.Map // for each *Writer that is trying again, the error of its latest try
}

func (s *stalls) suspend(cause error) {
	err := fmt.Errorf("the log cannot be read on, so hosts get their paths but repairs have stopped: %w", cause)
	s.suspension.CompareAndSwap(nil, &err)
}

func (s *stalls) suspended() error {
	if err := s.suspension.Load(); err != nil {
		return *err
	}
	return nil
}

func (s *stalls) any() error {
	if err := s.suspended(); err != nil {
		return err
	}
	for _, err := range s.retrying.Range {
		return fmt.Errorf("the log takes no events: %w", err.(error))
	}
	return nil
}
