package hwbridge

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Keys are a fabric's secrets. They never reach the log.
type Keys struct {
	MKey       mad.Key // M_Key, without which ports refuse to be managed; 0 leaves them open
	Protection uint8
	Lease      uint16  // in seconds
	SMKey      mad.Key // SM_Key, by which managers know each other
	SAKey      mad.Key // SA_Key, which marks a query as trusted

	Omitted []events.KeyOption // the operator gave no value, so these are defaults and must not replace a real one
	Unlock  bool               // SMPs carry the M_Key only to take it off the ports
}

// Removed returns the keys that take these off a fabric.
func (k Keys) Removed() Keys {
	return Keys{MKey: k.MKey, Unlock: true, SMKey: mad.DefaultKey, SAKey: mad.DefaultKey}
}

// protect returns a port's PortInfo with the M_Key that it is to have.
func (k Keys) protect(info mad.PortInfo) mad.PortInfo {
	info.MKey, info.MKeyProtectBits, info.MKeyLeasePeriod = k.MKey, k.Protection, k.Lease
	if k.Unlock {
		info.MKey = 0
	}
	return info
}

// inUse names the options that protect the fabric under these keys.
func (k Keys) inUse() []events.KeyOption {
	options := mKeyOptions(k.protect(mad.PortInfo{}))
	if k.SMKey.Secret() {
		options = append(options, events.SMKey)
	}
	if k.SAKey.Secret() {
		options = append(options, events.SAKey)
	}
	return options
}

// mKeyOptions names the options that protect a port.
func mKeyOptions(info mad.PortInfo) (options []events.KeyOption) {
	if info.MKey == 0 && info.MKeyProtectBits != mad.HidesKey {
		return nil
	}
	options = append(options, events.MKey)
	if info.MKeyProtectBits > 0 {
		options = append(options, events.MKeyProtection)
	}
	if info.MKeyLeasePeriod > 0 {
		options = append(options, events.MKeyLease)
	}
	return options
}

// Require fails if an option that the subject uses was omitted.
func (k Keys) Require(subject string, used []events.KeyOption) error {
	var missing []events.KeyOption
	for _, option := range used {
		if slices.Contains(k.Omitted, option) {
			missing = append(missing, option)
		}
	}
	if missing == nil {
		return nil
	}
	return fmt.Errorf("%s has keys that were not given, %v: give --keys a file with those lines, "+
		"such as the site's opensm.conf, or take the keys off the fabric with --remove-keys", subject, missing)
}

// checkKeys keeps a bridge from becoming master with less protection than the log, the last master or the ports have.
func (b *Bridge) checkKeys() error {
	if b.Observe || b.rules() {
		return nil
	}
	if err := b.Keys.Require("the fabric in this log", b.State.Keys); err != nil {
		return err
	}
	if b.view == nil || b.view.origin == nil {
		return nil
	}
	if err := b.checkMKey(); err != nil {
		return err
	}
	if b.ruled {
		return nil // the fabric has been ours with this SM_Key, and a stranger with another must not end us
	}
	for _, p := range b.managerPorts() {
		if other := b.heard[p.guid]; other.State == mad.Master && other.SMKey.Secret() {
			return b.Keys.Require("the master at "+p.name(), []events.KeyOption{events.SMKey})
		}
	}
	return nil
}

// checkMKey goes by our own port and the switches, since the owner of any host can give its port an M_Key.
func (b *Bridge) checkMKey() error {
	ports := []*port{b.view.origin}
	for _, d := range b.view.switches {
		ports = append(ports, &d.ports[0])
	}
	for _, p := range ports {
		if err := b.Keys.Require("port "+p.name(), mKeyOptions(p.info)); err != nil {
			return err
		}
	}
	if own := b.view.origin.info.MKey; own != 0 && own != b.Keys.MKey {
		return errors.New("our own port has another M_Key: give that one with --keys, also beside --remove-keys")
	}
	return nil
}

// keysToLog is what an observation records of the keys. An observer changes none.
func (b *Bridge) keysToLog() []events.KeyOption {
	if b.Observe {
		return b.State.Keys
	}
	return b.Keys.inUse()
}

// checkSMInfo is the M_Key check of a request for our SMInfo, which the port leaves to its manager.
// Until we are master the port's own M_Key counts, since the master may not have ours.
func (b *Bridge) checkSMInfo(request *mad.Packet) mad.KeyCheck {
	own := b.view.origin.info
	if b.rules() {
		own = b.Keys.protect(own)
	}
	return own.CheckKey(&request.MAD)
}

// readOwnMKey lets a standby learn that the master has protected its port.
func (b *Bridge) readOwnMKey() {
	if b.Keys.MKey == 0 {
		return
	}
	origin := b.view.origin
	b.exchange.get(nil, mad.AttrPortInfo, origin.modifier(), func(data *mad.Data, err error) {
		if err == nil {
			read := mad.DecodePortInfo(data)
			origin.info.MKey, origin.info.MKeyProtectBits = read.MKey, read.MKeyProtectBits
		}
	})
}
