// Package natsapi carries the API over NATS, as a micro service with one endpoint for each method.
//
// A request is JSON. The answer is JSON in as many messages as the payload limit needs, and then an empty message.
// A failure has micro's error headers, and its text in the place of the JSON. So a plain NATS request does for any
// answer that fits in one message.
//
// A caller that names its call in the header Fabricctl-Call gets more: notices, and heartbeats that tell a slow
// manager from a dead one. It must send heartbeats too, and its call ends when they do.
package natsapi

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/fabricctl/fabricctl/cli/internal/api"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
)

const (
	callHeader    = "Fabricctl-Call"
	noticeHeader  = "Fabricctl-Notice" // the message is no part of the answer; with no text, it is a heartbeat
	versionHeader = "Fabricctl-Api"    // on the last message
	damageHeader  = "Fabricctl-Damage"

	version = "1.0.0"

	heartbeatInterval = time.Second
	callerTimeout     = 10 * time.Second
	serverTimeout     = 20 * time.Second
)

func subject(fabric events.Fabric, endpoint *api.Endpoint) string {
	if endpoint.Kind == api.Command {
		return embedded.CommandSubject(fabric, endpoint.Name)
	}
	return embedded.QuerySubject(fabric, endpoint.Name)
}

// A caller sends the name of its call to these. They are among the queries, which every role may publish.
func heartbeatSubject(fabric events.Fabric) string {
	return embedded.QuerySubject(fabric, "call.heartbeat")
}
func cancelSubject(fabric events.Fabric) string { return embedded.QuerySubject(fabric, "call.cancel") }

// errorHeader says what kind of error a call ended with.
func errorHeader(err error) nats.Header {
	code := http.StatusBadRequest
	if api.IsFault(err) {
		code = http.StatusInternalServerError
	}
	header := nats.Header{micro.ErrorCodeHeader: {strconv.Itoa(code)}, micro.ErrorHeader: {http.StatusText(code)}}
	if damage, ok := errors.AsType[*events.Damage](err); ok {
		text, _ := json.Marshal(damage) // a number and a string cannot fail
		header.Set(damageHeader, string(text))
	}
	return header
}

// errorOf is the reverse of errorHeader.
func errorOf(header nats.Header, text string) error {
	err := remoteError{text: text}
	var damage events.Damage
	if json.Unmarshal([]byte(header.Get(damageHeader)), &damage) == nil {
		err.cause = &damage
	}
	if header.Get(micro.ErrorCodeHeader) == strconv.Itoa(http.StatusInternalServerError) {
		return api.Fault(err)
	}
	return err
}

type remoteError struct {
	text  string
	cause error
}

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return e.cause }
