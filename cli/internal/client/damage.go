package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

type salvage struct {
	possible bool  // the command has opened the log, only to read, and has printed nothing
	again    bool  // this is its second run
	warning  error // where the answer ends and why, once the second run has found the damage
}

// Salvage lets a command that reads a damaged log answer from the sound part. The command first runs on the whole
// log, since it may not need what is damaged. If it meets the damage, it runs again on a log that ends before it.
// An answer from a part of the log is always followed by an error that says so.
func (c *Client) Salvage(command func() error) error {
	err := command()
	if !c.salvage.possible || !api.IsDamage(err) {
		return err
	}
	c.salvage.again = true
	err = command()
	return errors.Join(err, c.salvage.warning)
}

// NoSalvage is for a command that has opened the log, and must not run a second time.
func (c *Client) NoSalvage() { c.salvage.possible = false }

// keepToSoundPart makes a source end before its first damage.
func (c *Client) keepToSoundPart(ctx context.Context, s *Source) error {
	sound, damage, err := s.Log.SoundPart(ctx)
	if err != nil || damage == nil {
		return err
	}
	last, err := sound.Last(ctx)
	if err != nil {
		return err
	}
	s.Log = sound
	s.incomplete = fmt.Sprintf("this answer ends with event %d, and knows nothing of what came later", last)
	c.salvage.warning = fmt.Errorf("%s: %w", s.incomplete, damage)
	s.answerHere() // the server's answers would name events that cannot be read
	return nil
}

// checkHead compares the log with how far the data directory saw it come, or reports why that is unknown.
func (c *Client) checkHead(ctx context.Context, s *Source, head stream.Head, err error) error {
	held, _ := c.Data.Fabric()
	if held != s.Log.Fabric() || c.NATS != "" && c.Data.HoldsLog() {
		return nil // the directory may be of another log
	}
	if err == nil {
		err = s.Log.Holds(ctx, head)
	}
	return c.noteDamage(ctx, s, err)
}

// noteDamage lets a source be read up to some damage. It returns any other error.
func (c *Client) noteDamage(ctx context.Context, s *Source, err error) error {
	damage, ok := errors.AsType[*events.Damage](err)
	if !ok {
		return api.Fault(err)
	}
	if s.damage != nil && s.damage.Seq <= damage.Seq {
		return nil
	}
	s.Log, s.damage = s.Log.Damaged(damage), damage
	if !c.salvage.again {
		api.Notify(ctx, fmt.Sprintf("only the events before %d can be trusted, since the log is damaged", damage.Seq))
	}
	return nil
}
