package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/fabricctl/fabricctl/events"
)

// Role is a set of rights on the server. Each has an NKey seed in the data directory.
type Role string

// The roles.
const (
	Reader   Role = "reader"   // reads the log and asks queries
	Operator Role = "operator" // also gives commands, which the server appends
	Bridge   Role = "bridge"   // reads, and appends what Ethernet switches and hosts report
)

// QuerySubject is where the server answers a question that changes nothing.
func QuerySubject(fabric events.Fabric, name string) string {
	return fmt.Sprintf("fabricctl.%s.query.%s", fabric, name)
}

// CommandSubject is where the server takes an operator's command.
func CommandSubject(fabric events.Fabric, name string) string {
	return fmt.Sprintf("fabricctl.%s.command.%s", fabric, name)
}

// KeyPath returns the file with a role's seed.
func (d Dir) KeyPath(role Role) string { return d.Path(keyFolder, string(role)+".nk") }

// Credentials returns the option that signs a client in.
func (d Dir) Credentials(role Role) (nats.Option, error) {
	option, err := nats.NkeyOptionFromSeed(d.KeyPath(role))
	if err != nil {
		return nil, fmt.Errorf("read the %s's credentials: %w", role, err)
	}
	return option, nil
}

// user returns a role's account on the server, and makes its key if there is none.
func (d Dir) user(role Role, fabric events.Fabric) (*server.NkeyUser, error) {
	seed, err := os.ReadFile(d.KeyPath(role))
	if errors.Is(err, fs.ErrNotExist) {
		seed, err = d.newSeed(role)
	}
	if err != nil {
		return nil, err
	}
	key, err := nkeys.ParseDecoratedNKey(seed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; delete it to get a new key", d.KeyPath(role), err)
	}
	public, err := key.PublicKey()
	return &server.NkeyUser{Nkey: public, Permissions: permissions(role, fabric)}, err
}

func (d Dir) newSeed(role Role) ([]byte, error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return nil, err
	}
	seed, err := key.Seed()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.Path(keyFolder), 0o700); err != nil {
		return nil, err
	}
	return seed, renameio.WriteFile(d.KeyPath(role), seed, 0o600)
}

func permissions(role Role, fabric events.Fabric) *server.Permissions {
	stream := fabric.Stream()
	publish := []string{
		"$JS.API.INFO",
		"$JS.API.STREAM.NAMES",
		"$JS.API.STREAM.INFO." + stream,
		"$JS.API.STREAM.MSG.GET." + stream,
		"$JS.API.CONSUMER.CREATE." + stream,
		"$JS.API.CONSUMER.CREATE." + stream + ".>",
		"$JS.API.CONSUMER.INFO." + stream + ".*",
		"$JS.API.CONSUMER.MSG.NEXT." + stream + ".*",
		"$JS.FC." + stream + ".>",
		QuerySubject(fabric, ">"),
	}
	switch role {
	case Operator:
		publish = append(publish, CommandSubject(fabric, ">"))
	case Bridge:
		publish = append(publish, fabric.Subject("*", events.KindEthernet), fabric.Subject("*", events.KindDelivered))
	}
	var managers []string
	for _, author := range []events.Author{events.ByBridge, events.ByRouter, events.ByRoCE, events.ByServer} {
		managers = append(managers, fabric.Subject(author, ">"))
	}
	return &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: publish, Deny: managers},
		Subscribe: &server.SubjectPermission{Allow: []string{nats.InboxPrefix + ">", fmt.Sprintf("fabric.%s.>", fabric)}},
	}
}
