package embedded

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// ManagerInbox is the prefix of a manager's inboxes. Clients may listen to the usual ones.
const ManagerInbox = "_SERVER"

// importedReplies is where NATS takes the answers to another account's requests.
const importedReplies = "_R_.>"

// The settings of nats-server, as far as they are used here.
type (
	account struct {
		JetStream bool       `json:"jetstream,omitempty"`
		Users     []user     `json:"users,omitempty"`
		Exports   []export   `json:"exports,omitempty"`
		Imports   []imported `json:"imports,omitempty"`
		Limits    limits     `json:"limits,omitzero"`
	}
	limits struct {
		Subscriptions int `json:"max_subscriptions"` // of each connection
	}
	user struct {
		NKey        string           `json:"nkey"`
		Permissions map[string]rules `json:"permissions,omitempty"`
	}
	rules struct {
		Allow []string `json:"allow"`
		Deny  []string `json:"deny,omitempty"`
	}
	export struct {
		Stream       string   `json:"stream,omitempty"`
		Service      string   `json:"service,omitempty"`
		ResponseType string   `json:"response_type,omitempty"`
		Timeout      string   `json:"response_threshold,omitempty"`
		Accounts     []string `json:"accounts"`
	}
	imported struct {
		Stream  *origin `json:"stream,omitempty"`
		Service *origin `json:"service,omitempty"`
		To      string  `json:"to,omitempty"`
	}
	origin struct {
		Account string `json:"account"`
		Subject string `json:"subject"`
	}
)

// A right is a subject on which some roles may make requests.
type right struct {
	export
	roles []Role
}

func rights(fabric events.Fabric) []right {
	samples, samplesSubject := stream.SamplesStream(fabric), stream.SamplesSubject(fabric)
	stream := fabric.Stream()
	once := func(subject string, roles ...Role) right { return right{export{Service: subject}, roles} }
	streamed := func(subject, timeout string, roles ...Role) right {
		return right{export{Service: subject, ResponseType: "stream", Timeout: timeout}, roles}
	}
	return []right{
		once("$JS.API.INFO", clients...), // without this one, the server answers all the others itself, with a refusal
		once("$JS.API.STREAM.NAMES", clients...),
		once("$JS.API.STREAM.INFO."+stream, clients...),
		once("$JS.API.STREAM.MSG.GET."+stream, clients...),
		once("$JS.API.CONSUMER.CREATE."+stream, clients...),
		once("$JS.API.CONSUMER.CREATE."+stream+".>", clients...),
		once("$JS.API.CONSUMER.INFO."+stream+".*", clients...),
		once("$JS.API.CONSUMER.DELETE."+stream+".*", clients...), // none may list them, and ours have random names
		once("$JS.FC."+stream+".>", clients...),
		streamed("$JS.API.CONSUMER.MSG.NEXT."+stream+".*", "2m", clients...),
		streamed(QuerySubject(fabric, ">"), "1h", clients...),
		streamed(CommandSubject(fabric, ">"), "1h", Operator),
		once(fabric.Subject("*", events.KindEthernet), Bridge),
		once(fabric.Subject("*", events.KindDelivered), Bridge),
		once(fabric.Subject(events.ByBridge, ">"), IBBridge),
		// Nobody gets consumers on the samples, since one could deliver to the log's subjects.
		once("$JS.API.STREAM.INFO."+samples, clients...),
		once("$JS.API.STREAM.MSG.GET."+samples, clients...),
		once(samplesSubject, IBBridge),
	}
}

// accounts returns the settings that give each role's public key its rights. Permissions alone would not do:
// JetStream answers on any subject that a request names, the log's too. So each role has an account of its own,
// where such an answer stays, and imports from the log's account just what it may use.
func accounts(fabric events.Fabric, keys map[Role]string, hosts publicKeys) (string, error) {
	home := account{JetStream: true, Users: []user{{NKey: keys[Manager]}}}
	subscribable := []string{nats.InboxPrefix + ">", fmt.Sprintf("fabric.%s.>", fabric)} // inboxes: for push consumers
	subscribable = append(subscribable, FaultSubject(fabric))
	all := map[string]*account{fabric.Stream(): &home}
	names := func(roles ...Role) (names []string) {
		for _, role := range roles {
			names = append(names, accountName(fabric, role))
		}
		return names
	}
	for _, right := range rights(fabric) {
		right.Accounts = names(right.roles...)
		home.Exports = append(home.Exports, right.export)
	}
	for _, subject := range subscribable {
		home.Exports = append(home.Exports, export{Stream: subject, Accounts: names(clients...)})
	}
	for _, role := range clients {
		all[names(role)[0]] = roleAccount(fabric, role, keys[role], names(role)[0], home.Exports)
	}
	report := export{Service: jetStreamReport, ResponseType: "stream", Accounts: []string{fabric.Stream()}}
	all[server.DEFAULT_SYSTEM_ACCOUNT] = &account{Exports: []export{report}}
	home.Imports = []imported{{Service: &origin{server.DEFAULT_SYSTEM_ACCOUNT, jetStreamReport}}}
	all[accountName(fabric, hostRole)] = hostAccount(fabric, hosts)
	connectHosts(fabric, all)
	bridges, probes := accountName(fabric, Bridge), ProbeSubject(fabric, "*")
	all[bridges].Exports = append(all[bridges].Exports, export{Service: probes, Accounts: []string{fabric.Stream()}})
	home.Imports = append(home.Imports, imported{Service: &origin{bridges, probes}})
	var text strings.Builder
	settings := json.NewEncoder(&text)
	settings.SetEscapeHTML(false)
	settings.SetIndent("", "  ")
	err := settings.Encode(all)
	return "accounts: " + text.String(), err
}

// roleAccount returns the account that imports all that is offered to its name.
func roleAccount(fabric events.Fabric, role Role, key, name string, offered []export) *account {
	var imports []imported
	var publish, subscribe rules
	for _, offer := range offered {
		switch {
		case !slices.Contains(offer.Accounts, name):
		case offer.Service != "":
			imports = append(imports, imported{Service: &origin{fabric.Stream(), offer.Service}})
			publish.Allow = append(publish.Allow, offer.Service)
		default:
			imports = append(imports, imported{Stream: &origin{fabric.Stream(), offer.Stream}})
			subscribe.Allow = append(subscribe.Allow, offer.Stream)
		}
	}
	switch role {
	case Bridge: // whose rights name any author
		for _, author := range stream.Managers {
			publish.Deny = append(publish.Deny, fabric.Subject(author, ">"))
		}
		publish.Allow = append(publish.Allow, FromHostSubject(fabric, EveryHost), importedReplies)
		subscribe.Allow = append(subscribe.Allow, ToHostSubject(fabric, EveryHost), ProbeSubject(fabric, "*"))
	case IBBridge: // these ask and answer each other, within their account
		publish.Allow = append(publish.Allow, TurnSubject(fabric), nats.InboxPrefix+">")
		subscribe.Allow = append(subscribe.Allow, TurnSubject(fabric))
	}
	permissions := map[string]rules{"publish": publish, "subscribe": subscribe}
	return &account{Imports: imports, Users: []user{{key, permissions}}}
}

func accountName(fabric events.Fabric, role Role) string { return fabric.Stream() + "_" + string(role) }

// hostAccount has nothing of the log, and lets each key use the two subjects of its own host.
func hostAccount(fabric events.Fabric, keys publicKeys) *account {
	hosts := &account{Limits: limits{Subscriptions: 4}}
	for _, host := range slices.Sorted(maps.Keys(keys)) {
		hosts.Users = append(hosts.Users, user{keys[host], map[string]rules{
			"publish":   {Allow: []string{FromHostSubject(fabric, host)}},
			"subscribe": {Allow: []string{ToHostSubject(fabric, host)}},
		}})
	}
	return hosts
}

// connectHosts carries messages between the server and the hosts' bridges, which have a host's key or the Bridge's.
func connectHosts(fabric events.Fabric, all map[string]*account) {
	home, from, to := fabric.Stream(), FromHostSubject(fabric, EveryHost), ToHostSubject(fabric, EveryHost)
	hosts, bridges := accountName(fabric, hostRole), accountName(fabric, Bridge)
	all[home].Exports = append(all[home].Exports, export{Stream: to, Accounts: []string{hosts, bridges}})
	all[home].Imports = append(all[home].Imports,
		imported{Stream: &origin{hosts, from}},
		imported{Stream: &origin{bridges, from}, To: FromBridgeKeySubject(fabric, EveryHost)})
	for _, name := range []string{hosts, bridges} {
		all[name].Exports = append(all[name].Exports, export{Stream: from, Accounts: []string{home}})
		all[name].Imports = append(all[name].Imports, imported{Stream: &origin{home, to}})
	}
}

// QuerySubject is where the server answers a question that changes nothing.
func QuerySubject(fabric events.Fabric, name string) string {
	return fmt.Sprintf("fabricctl.%s.query.%s", fabric, name)
}

// CommandSubject is where the server takes an operator's command.
func CommandSubject(fabric events.Fabric, name string) string {
	return fmt.Sprintf("fabricctl.%s.command.%s", fabric, name)
}

// FaultSubject is where the master tells of each fault that is raised or cleared.
func FaultSubject(fabric events.Fabric) string { return fmt.Sprintf("fabricctl.%s.faults", fabric) }

// ProbeSubject is where the bridge of an Ethernet switch, named as an author, answers the router's questions.
func ProbeSubject(fabric events.Fabric, author string) string {
	return fmt.Sprintf("fabricctl.%s.probe.%s", fabric, author)
}

// TurnSubject is where the InfiniBand bridge that holds the log's lease answers the others.
func TurnSubject(fabric events.Fabric) string { return fmt.Sprintf("fabricctl.%s.turn", fabric) }
