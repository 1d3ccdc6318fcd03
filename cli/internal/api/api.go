// Package api is every query and command of fabricctl. Each is one Method, with a typed request and a result whose
// JSON is what the command prints with --json. A way in, such as NATS, serves the list of Endpoints, and so needs no
// code for any one of them.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
)

// Kind says who may call a method.
type Kind int

// The kinds.
const (
	Query   Kind = iota // changes nothing, and can be answered from the log alone
	Command             // needs an operator's rights and a running manager
)

// An Endpoint is a method as a way in sees it: JSON in, and JSON out.
type Endpoint struct {
	Name            string
	Kind            Kind
	Request, Result reflect.Type

	run func(context.Context, *Service, []byte) ([]byte, error)
}

// Endpoints has every method. A name is unique within its kind.
var Endpoints []*Endpoint

// A Caller takes a request to where it is answered. A Service is one, and so is a connection to one.
type Caller interface {
	Call(ctx context.Context, endpoint *Endpoint, request []byte) (result []byte, err error)
}

// A Method is one query or command.
type Method[Request, Result any] struct{ *Endpoint }

// Call asks a caller for the result.
func (m Method[Request, Result]) Call(ctx context.Context, via Caller, request Request) (result Result, err error) {
	text, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	text, err = via.Call(ctx, m.Endpoint, text)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(text, &result)
	return result, err
}

type handler[Request, Result any] func(context.Context, *Service, Request) (Result, error)

func query[Request, Result any](name string, handle handler[Request, Result]) Method[Request, Result] {
	return listed(define(name, Query, handle))
}

func command[Request, Result any](name string, handle handler[Request, Result]) Method[Request, Result] {
	return listed(define(name, Command, handle))
}

func listed[Request, Result any](m Method[Request, Result]) Method[Request, Result] {
	Endpoints = append(Endpoints, m.Endpoint)
	return m
}

func define[Request, Result any](name string, kind Kind, handle handler[Request, Result]) Method[Request, Result] {
	e := &Endpoint{Name: name, Kind: kind, Request: reflect.TypeFor[Request](), Result: reflect.TypeFor[Result]()}
	e.run = func(ctx context.Context, s *Service, text []byte) ([]byte, error) {
		var request Request
		if err := decode(text, &request); err != nil {
			return nil, fmt.Errorf("the request to %s: %w", name, err)
		}
		result, err := handle(ctx, s, request)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
	return Method[Request, Result]{e}
}

// decode refuses an unknown field, since the answer would be to another question than the caller's.
func decode[Request any](text []byte, request *Request) error {
	if len(text) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(request)
}

// Call answers a request here. A bug in a method fails that call, and does not end the subnet manager.
func (s *Service) Call(ctx context.Context, endpoint *Endpoint, request []byte) (result []byte, err error) {
	if endpoint.Kind == Command && s.Manager == nil {
		return nil, errNoManager
	}
	end, err := s.beginCall(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	defer end()
	defer func() {
		if bug := recover(); bug != nil {
			err = Fault(fmt.Errorf("a bug in %s: %v\n%s", endpoint.Name, bug, debug.Stack()))
		}
	}()
	result, err = endpoint.run(ctx, s, request)
	if endpoint.Kind == Command && IsDamage(err) {
		return nil, errors.New(err.Error()) // a refusal like any other: only a query can go on with the sound part
	}
	return result, err
}
