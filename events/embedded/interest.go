package embedded

import "github.com/fabricctl/fabricctl/events"

// HasFaultSubscribers says whether anybody may be listening on a fabric's FaultSubject.
func (s *Server) HasFaultSubscribers(fabric events.Fabric) bool {
	return s.running.Load().GlobalAccount().SubscriptionInterest(FaultSubject(fabric))
}
