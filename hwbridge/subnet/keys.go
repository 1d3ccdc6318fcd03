package subnet

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

// Keys are a fabric's secrets. They never reach the log.
type Keys struct {
	MKey       mad.Key // without which ports refuse to be managed; 0 leaves them open
	Protection uint8
	Lease      uint16  // in seconds
	SMKey      mad.Key // by which SMs know each other
	SAKey      mad.Key // marks a query as trusted

	Omitted []events.KeyOption // the operator gave no value, so these are defaults and must not replace a real one
	Unlock  bool               // SMPs carry the MKey only to take it off the ports
}

// Removed returns the keys that take these off a fabric.
func (k Keys) Removed() Keys {
	return Keys{MKey: k.MKey, Unlock: true, SMKey: mad.DefaultKey, SAKey: mad.DefaultKey}
}

// Protect returns a port's PortInfo with the MKey that it is to have.
func (k Keys) Protect(info mad.PortInfo) mad.PortInfo {
	info.MKey, info.MKeyProtectBits, info.MKeyLeasePeriod = k.MKey, k.Protection, k.Lease
	if k.Unlock {
		info.MKey = 0
	}
	return info
}

// InUse names the options that protect the fabric under these keys.
func (k Keys) InUse() []events.KeyOption {
	options := MKeyOptions(k.Protect(mad.PortInfo{}))
	if k.SMKey.Secret() {
		options = append(options, events.SMKey)
	}
	if k.SAKey.Secret() {
		options = append(options, events.SAKey)
	}
	return options
}

// MKeyOptions names the options that protect a port.
func MKeyOptions(info mad.PortInfo) (options []events.KeyOption) {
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

// CheckMKey fails if these keys would protect the subnet less than it is. It goes by our own port and the switches,
// since the owner of any host can give its port an MKey.
func (k Keys) CheckMKey(s *Subnet) error {
	ports := []*Port{s.Origin}
	for _, n := range s.Switches {
		ports = append(ports, &n.Ports[0])
	}
	for _, p := range ports {
		if err := k.Require("port "+p.Name(), MKeyOptions(p.Info)); err != nil {
			return err
		}
	}
	if own := s.Origin.Info.MKey; own != 0 && own != k.MKey {
		return errors.New("our own port has another M_Key: give that one with --keys, also beside --remove-keys")
	}
	return nil
}
