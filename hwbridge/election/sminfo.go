package election

import (
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/madclient"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
)

const maxDeferred = 64

// SMInfo is what we say of ourselves. A master hands over to any SM that outranks it, so one that must not be
// chosen gives a lower priority, or says that it is not active.
func (e *Election) SMInfo() mad.SMInfo {
	own := mad.SMInfo{
		GUID: e.Subnet.Origin.GUID, SMKey: e.Keys.SMKey, ActCount: e.MADs.ActCount(),
		Priority: e.Priority, State: e.state,
	}
	lacksLog := !e.IsMaster() && e.Log.Unavailable()
	if e.successor != nil || lacksLog {
		own.Priority = 0
	}
	switch {
	case e.IsMaster() || e.predecessor != 0:
		own.State = mad.Master
	case e.MayRefuse(): // OpenSM hands over even to an SM that is discovering
		own.State = mad.NotActive
	case lacksLog && e.state == mad.Discovering: // if all lack it, one of them must still answer hosts
	case e.disabled || lacksLog || e.successor != nil && own.Outranks(*e.successor):
		own.State = mad.NotActive
	}
	return own
}

// smInfoForOpenSM is what we say to any SM but fabricctl. Such a master hands over to the winner of a tie on
// GUID, which no operator asked for, and does so even if we are still discovering. So we lose every tie.
func (e *Election) smInfoForOpenSM() mad.SMInfo {
	own := e.SMInfo()
	switch {
	case e.predecessor != 0 || e.IsMaster() && !e.State.CutOff():
	case !e.IsMaster() && e.Log.Unavailable():
		own.State = mad.NotActive
	case e.master != nil:
		master := e.Peers.heard[e.master.GUID]
		if master.Priority == own.Priority && own.Outranks(master.SMInfo) {
			own.State = mad.NotActive
		}
	case own.Priority == 0: // we know of no master yet, and so not its priority
		own.State = mad.NotActive
	default:
		own.Priority--
	}
	return own
}

// HandleSMInfo takes any SMP of that attribute, and says whether it has become a response to send.
func (e *Election) HandleSMInfo(packet *mad.Packet) bool {
	other, origin := mad.DecodeSMInfo(packet.Data()), e.Subnet.Origin
	if packet.IsAnswer() && packet.Status() == mad.OK && origin != nil && (e.Observe || other.GUID != origin.GUID) {
		e.Peers.record(other)
	}
	if !packet.ExpectsAnswer() || e.Observe {
		return false
	}
	unread := origin == nil || !origin.Node.IsSwitch() && origin.Info.State == mad.Unchanged // no port reports that
	if unread || e.confirming {
		if len(e.deferred) < maxDeferred {
			e.deferred = append(e.deferred, *packet)
		}
		return false
	}
	check := e.checkMKey(packet)
	if check == mad.KeyFailed {
		return false
	}
	status, isSet := mad.OK, packet.Method() == mad.Set
	if isSet && e.Peers.Trusted(other) {
		status = e.handleControl(packet.Modifier(), other)
	}
	own := e.SMInfo()
	if packet.Method() == mad.Get && other.GUID == 0 { // see Peers.get
		own = e.smInfoForOpenSM()
	}
	if check == mad.KeyHidden || isSet && !e.Peers.Trusted(other) {
		own.SMKey = 0
	}
	*packet.Data() = own.Encode()
	packet.Answer(status)
	return true
}

// AnswerDeferred answers the SMs that asked before we knew what to say. OpenSM asks the moment that our port has
// IsSM, and its sweep waits for the response.
func (e *Election) AnswerDeferred() {
	deferred := e.deferred
	e.deferred = nil
	for _, packet := range deferred {
		respond := e.HandleSMInfo(&packet)
		if respond {
			e.MADs.Send(&packet, 0)
		}
	}
}

// checkMKey is the check of a request for our SMInfo, which the port leaves to its SM. Until we are master the
// port's own MKey counts, since the master may not have ours.
func (e *Election) checkMKey(request *mad.Packet) mad.KeyCheck {
	own := e.Subnet.Origin.Info
	if e.IsMaster() {
		own = e.Keys.Protect(own)
	}
	return own.CheckKey(&request.MAD)
}

// handleControl does what a Set of our SMInfo asks.
func (e *Election) handleControl(what mad.Modifier, from mad.SMInfo) mad.Status {
	switch {
	case what == mad.Acknowledge:
	case from.State != mad.Master:
		return mad.BadValue
	case what == mad.Handover && !e.disabled && (e.IsMaster() || !e.Log.Unavailable() && !e.MayRefuse()):
		e.Logger.Info("the master hands over", "guid", from.GUID)
		from.State = mad.Standby
		e.Peers.record(from)
		e.predecessor, e.successor, e.rediscover, e.sawEnd = from.GUID, nil, true, true
	case what == mad.Disable && !e.IsMaster():
		e.disabled = true
	case what == mad.SetStandby && !e.IsMaster():
		e.disabled = false
	case what == mad.Discover && !e.IsMaster():
		e.rediscover = true
	default:
		return mad.BadValue
	}
	return mad.OK
}

// control returns a Set of another SM's SMInfo. Only a standby may acknowledge, and only a master ask the rest.
func (e *Election) control(p *subnet.Port, what mad.Modifier) *madclient.SMP {
	own := e.SMInfo()
	own.State = mad.Master
	if what == mad.Acknowledge {
		own.State = mad.Standby
	}
	path, _ := e.Subnet.PathTo(p)
	return &madclient.SMP{Path: path, Method: mad.Set, Attribute: mad.AttrSMInfo, Modifier: what, Data: own.Encode()}
}
