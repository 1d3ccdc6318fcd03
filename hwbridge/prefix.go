package hwbridge

import (
	"cmp"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
)

func (b *Bridge) prefix() events.Prefix { return cmp.Or(b.State.Prefix, mad.SubnetPrefix) }

// otherPrefix returns the subnet prefix that most running ports have, if the log has another, so that a takeover
// changes no GID. The vote waits for the first sight of any, since a manager often starts before its own link does.
func (b *Bridge) otherPrefix() events.Prefix {
	if b.view.voted || b.State.Config.Prefix != 0 {
		return 0
	}
	votes := map[events.Prefix]int{}
	for _, p := range b.view.atLID {
		if p.info.State == mad.Active && p.info.GIDPrefix != 0 {
			votes[p.info.GIDPrefix]++
		}
	}
	b.view.voted = len(votes) > 0
	if most := commonest(votes, b.prefix()); most != b.prefix() {
		return most
	}
	return 0
}
