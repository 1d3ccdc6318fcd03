package server

import (
	"context"
	"errors"

	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// checkQoS stops a start with new settings of QoS that the router would refuse, as far as the fabric is known.
func checkQoS(ctx context.Context, s *server, logged *projector.State) error {
	config := s.Given.Overlay(logged.Config, s.Config)
	err := qos.CheckChange(logged, projector.WithConfig(logged, config))
	q := projector.QoSOf(config)
	switch {
	case err != nil:
		return err
	case !q.On() || q.Equal(projector.QoSOf(logged.Config)):
	case logged.LastObservation() > 0:
		trial, unread := s.projection.At(ctx, projector.When{})
		if unread != nil {
			return unread
		}
		_, err = whatif.PreviewOf(trial, &config)
	case s.Cabling != nil:
		_, err = whatif.Rehearse(s.Cabling, config).Settle()
	}
	if _, refused := errors.AsType[whatif.QoSRefusal](err); refused {
		return err
	}
	return nil // any other fault is for the router to find in the fabric as it is now
}
