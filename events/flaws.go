package events

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Managers are the authors whose events a manager writes itself. No other client may append as one of them.
var Managers = []Author{ByBridge, ByRouter, ByRoCE, ByServer}

func (a Author) manages() bool { return slices.Contains(Managers, a) }

// Examine is Decode for a reader that must go on: what is malformed gets a Flaw, and no Body. The only error is
// for the event of a newer manager, without which all that follows would be misread.
func (e *Event) Examine() error {
	err := e.Decode()
	if damage, ok := errors.AsType[*Damage](err); ok {
		e.Flaw = damage.Problem
	} else if err != nil && e.Author.manages() {
		return err
	} else if err != nil {
		e.Flaw = fmt.Sprintf("has schema %d, and this version reads up to %d", e.Schema, Schema)
	}
	if stray, ok := e.Body.(*Stray); ok {
		e.Flaw = fmt.Sprintf("on %q %s", stray.Subject, stray.Problem)
	}
	if e.Body == nil && !json.Valid(e.Data) {
		e.Flaw = "has data that is not JSON"
		e.Data, _ = json.Marshal(string(e.Data)) // a string cannot fail
	}
	return nil
}

// Unknown says that an event is well formed, but of a kind that this version does not know.
func (e *Event) Unknown() bool { return e.Body == nil && e.Flaw == "" }

// intelligible says whether a message could mean something to this version, or is of a newer one.
func (m message) intelligible() bool {
	event := Event{Header: m.Header, Data: m.data}
	return m.Parts > 1 || event.Examine() != nil || event.Body != nil
}
