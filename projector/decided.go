package projector

import (
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// Decided is what the router decided.
type Decided struct {
	LIDs        AssignedLIDs
	LIDsChanged events.Seq // the latest plan that changed those, or took account of ForeignLIDs
	SMLIDs      SMLIDs
	Routing     events.Routing
	Baseline    Baseline
	Quarantined Quarantined
	Newcomers   Newcomers
	QoS         QoSProgress

	// At most one of these is live.
	Plan    Progress // the latest plan for the fabric as a whole
	MFTPlan Progress // the latest background plan since then, and since the latest observation
}

// DecidedLID is the fabric.Addresses that the router gave out.
func (d *Decided) DecidedLID(port *events.PortStatus) fabric.Range {
	given := d.LIDs[port.PortID]
	return fabric.Range{LID: given.LID, LMC: given.LMC}
}

// UnderWay returns the plan that the bridge is to apply, or nil.
func (d *Decided) UnderWay() *Progress {
	switch {
	case d.Plan.Live:
		return &d.Plan
	case d.MFTPlan.Live:
		return &d.MFTPlan
	}
	return nil
}

// endPlans stops what is under way, since the fabric is no longer the one that it was proved for.
func (d *Decided) endPlans() { d.Plan.Live, d.MFTPlan = false, Progress{} }

// adopt puts a plan in force, and ends any other.
func (d *Decided) adopt(plan Progress, observed *Observed) {
	if plan.Background {
		d.MFTPlan = plan
		return
	}
	d.Plan, d.MFTPlan = plan, Progress{}
	if plan.Refused {
		return
	}
	if plan.Routing != nil {
		d.Routing = *plan.Routing
	}
	if len(plan.LIDs)+len(observed.ForeignLIDs) > 0 {
		d.LIDsChanged = plan.Seq
	}
	observed.PKeyTables.send(observed.Topology, plan.PKeys)
	d.LIDs.assign(plan.LIDs, observed)
	d.SMLIDs.add(d.LIDs[observed.Topology.Origin].LID)
	observed.Unsettled.assign(observed.Topology, plan.LIDs)
	observed.ForeignLIDs = nil // the plan has taken account of them
}

// SMLIDs are the MasterSMLIDs that ports may hold from this log's plans. After a failover they are several, until an
// Address wave has reached every port.
type SMLIDs []events.LID

func (l *SMLIDs) add(lid events.LID) {
	if lid != 0 && !slices.Contains(*l, lid) {
		*l = append(*l, lid)
	}
}
