package events

// FlapPolicy says when a cable that comes and goes is kept out of use.
type FlapPolicy struct{}

// Counters are the errors that ports have counted since the bridge last reported them.
type Counters struct{}

// Kind is KindCounters.
func (*Counters) Kind() Kind { return KindCounters }

// Quarantine keeps cables out of use, or lets them back.
type Quarantine struct{}

// Kind is KindQuarantine.
func (*Quarantine) Kind() Kind { return KindQuarantine }

// Release asks for a quarantine to end now.
type Release struct{}

// Kind is KindRelease.
func (*Release) Kind() Kind { return KindRelease }
