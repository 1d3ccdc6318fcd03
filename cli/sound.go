package cli

import (
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/events"
)

// A salvage lets a command that reads a damaged log answer from the sound part. The command first runs on the whole
// log, since it may not need what is damaged. If it meets the damage, it runs again on a log that ends before it.
type salvage struct {
	possible bool           // the command has opened the log, only to read, and has printed nothing
	again    bool           // this is its second run
	last     events.Seq     // of the sound part
	damage   *events.Damage // behind that, once the second run has found it
}

// run runs a command. An answer from a part of the log is always followed by an error that says so.
func (s *salvage) run(command func() error) error {
	err := command()
	if !s.possible || !errors.As(err, new(*events.Damage)) {
		return err
	}
	s.again = true
	if err = command(); s.damage == nil {
		return err
	}
	return errors.Join(err, fmt.Errorf("%s: %w", s.limit(), s.damage))
}

// limit says where the answer ends, if it is from a part of the log.
func (s *salvage) limit() string {
	if s.damage == nil {
		return ""
	}
	return fmt.Sprintf("this answer ends with event %d, and knows nothing of what came later", s.last)
}

// keepToSoundPart makes the source end before its first damage.
func (s *source) keepToSoundPart() error {
	sound, damage, err := s.SoundPart(s.ctx)
	if err != nil || damage == nil {
		return err
	}
	s.Log, s.salvage.damage = sound, damage
	s.salvage.last, err = sound.Last(s.ctx)
	if err != nil || !s.running {
		return err
	}
	return s.project() // the server's answers would name events that cannot be read
}
