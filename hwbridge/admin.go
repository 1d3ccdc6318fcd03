package hwbridge

import (
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/sa"
)

type administration struct{ sa.Administrator }

// takeQuery takes any packet of the administration class, and says whether it has become an answer to send.
func (b *Bridge) takeQuery(packet *mad.Packet) bool {
	if packet.Lost || packet.IsAnswer() {
		return false
	}
	b.admin.Answer(b.State, b.view.prefix, packet)
	return true
}

// administer answers queries that have waited.
func (b *Bridge) administer() (more bool, err error) { return false, nil }

// answerMeanwhile answers what needs no event, while the log keeps the bridge waiting.
func (b *Bridge) answerMeanwhile() {}
