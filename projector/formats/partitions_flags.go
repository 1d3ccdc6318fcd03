package formats

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// A setting is NAME or NAME=VALUE in partitions.conf.
type setting struct {
	name, value string
	given       bool // it has the sign
}

// settings splits a list at its commas. It returns one at least.
func settings(text string) (list []setting) {
	for item := range strings.SplitSeq(text, ",") {
		name, value, given := strings.Cut(item, "=")
		list = append(list, setting{strings.TrimSpace(name), strings.TrimSpace(value), given})
	}
	return list
}

// abbreviates allows any beginning of a keyword, as OpenSM does.
func abbreviates(word, keyword string) bool {
	return word != "" && len(word) <= len(keyword) && strings.EqualFold(word, keyword[:len(word)])
}

func (s setting) is(keyword string) bool { return abbreviates(s.name, keyword) }

func (s setting) number(least, most uint64) (uint64, error) {
	n, err := strconv.ParseUint(s.value, 0, 64)
	if err != nil || n < least || n > most {
		return least, fmt.Errorf("%s takes a number from %d to %d, not %.40q", s.name, least, most, s.value)
	}
	return n, nil
}

// full reads a membership. "both" is full, as it is for OpenSM without allow_both_pkeys.
func (s setting) full() (bool, error) {
	full := abbreviates(s.value, "full") || abbreviates(s.value, "both")
	if !full && !abbreviates(s.value, "limited") {
		return false, fmt.Errorf("%.40q is not a membership; expected full, limited or both", s.value)
	}
	return full, nil
}

// groupFlags describe a group, or give a partition's groups their defaults.
type groupFlags struct {
	events.Group
	scopes []byte
}

const (
	groupFlagNames = "mtu, rate, sl, scope, Q_Key, TClass or FlowLabel"

	linkLocal   = 2
	highestRate = 25 // 1,600 Gb/s
)

func (g *groupFlags) set(flag setting) (known bool, err error) {
	var n uint64
	switch {
	case flag == setting{}:
	case flag.is("mtu"):
		n, err = flag.number(1, 5)
		if err != nil {
			err = fmt.Errorf("%w; 4 stands for 2048 bytes, and 5 for 4096", err)
		}
		g.MTU = 128 << n
	case flag.is("rate"):
		n, err = flag.number(2, highestRate)
		g.Rate = events.RateCode(n)
	case flag.is("scope"):
		n, err = flag.number(1, 15)
		g.scopes = slices.Compact(slices.Sorted(slices.Values(append(slices.Clip(g.scopes), byte(n)))))
	case flag.is("Q_Key"):
		n, err = flag.number(0, 1<<32-1)
		g.QKey = uint32(n)
	case flag.is("TClass"):
		n, err = flag.number(0, 255)
		g.TrafficClass = uint8(n)
	case flag.is("sl"):
		n, err = flag.number(0, 15)
		g.Level = events.SL(n)
	case flag.is("FlowLabel"):
		n, err = flag.number(0, 1<<20-1)
		g.FlowLabel = uint32(n)
	default:
		return false, nil
	}
	return true, err
}

// broadcast returns the partition's group for IPoIB. OpenSM makes it link-local, whatever the scopes.
func (g groupFlags) broadcast() events.Group {
	g.QKey = cmp.Or(g.QKey, g.Key.Broadcast().QKey)
	return g.Group
}

// describe returns the groups of an mgid line, one for each scope.
func (g groupFlags) describe(mgid string, flags []setting) (groups []events.Group, err error) {
	broadcast := g.broadcast()
	g.MGID, err = events.ParseMGID(mgid)
	if err != nil {
		return nil, fmt.Errorf("%.50q is not a multicast GID such as ff12:401b::1", mgid)
	}
	g.TrafficClass = 0 // the one flag that OpenSM does not hand down
	for _, flag := range flags {
		if known, err := g.set(flag); !known {
			return nil, fmt.Errorf("%.40q is not a flag of a group; expected %s, and ports on a line of their own",
				flag.name, groupFlagNames)
		} else if err != nil {
			return nil, err
		}
	}
	if carriesIP := (g.MGID[2] == 0x40 || g.MGID[2] == 0x60) && g.MGID[3] == 0x1b; carriesIP {
		if err := g.follow(broadcast); err != nil {
			return nil, err
		}
	}
	if len(g.scopes) == 0 {
		g.scopes = []byte{linkLocal}
	}
	for _, scope := range g.scopes {
		group := g.Group
		group.MGID[1] = group.MGID[1]&0xf0 | scope
		if scope != linkLocal {
			group.HopLimit = 255
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// follow makes a group for IP agree with its partition's broadcast group, as hosts will when they join.
func (g *groupFlags) follow(broadcast events.Group) error {
	named := events.PKey(g.MGID[4])<<8 | events.PKey(g.MGID[5])
	if named != 0 && named != g.Key && g.MGID != events.DefaultPartition.Broadcast().MGID {
		return fmt.Errorf("group %s holds the P_Key %s; expected its partition's, %s, or 0", g.MGID, named, g.Key)
	}
	if g.MTU != broadcast.MTU || g.Rate != broadcast.Rate {
		return errors.New("a group for IP must have the mtu and rate of its partition")
	}
	copy(g.MGID[4:6], broadcast.MGID[4:6])
	g.QKey = cmp.Or(g.QKey, g.Key.Broadcast().QKey)
	return nil
}
