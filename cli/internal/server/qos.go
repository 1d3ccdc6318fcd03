package server

import (
	"context"
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
	"github.com/fabricctl/fabricctl/router/whatif"
)

// copyQoSOptions leaves a policy alone, unless the options name another or turn QoS off, or it came from classes.
func copyQoSOptions(to, from *events.Config) {
	if len(from.QoS.Classes) > 0 {
		return
	}
	if len(from.QoSRules) > 0 || len(from.QoS.Tables) == 0 || len(to.QoS.Classes) > 0 {
		to.QoSRules, to.PortGroups = from.QoSRules, from.PortGroups
	}
	to.QoS = from.QoS
}

// copyQoSPolicy replaces classes whole, and only with a policy: their rules are not one that could be taken away.
func copyQoSPolicy(to, from *events.Config) {
	switch {
	case len(from.QoS.Classes) > 0:
	case len(to.QoS.Classes) == 0:
		to.QoSRules, to.PortGroups = from.QoSRules, from.PortGroups
	case len(from.QoSRules) > 0:
		copyQoSClasses(to, from)
	}
}

// copyQoSClasses replaces all of QoS, since classes stand for both tables and rules.
func copyQoSClasses(to, from *events.Config) {
	if len(from.QoS.Classes)+len(to.QoS.Classes) > 0 {
		to.QoS, to.QoSRules, to.PortGroups = from.QoS, from.QoSRules, from.PortGroups
	}
}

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
