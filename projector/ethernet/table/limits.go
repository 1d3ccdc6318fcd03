package table

import (
	"fmt"
	"hash/maphash"
	"strings"
)

const (
	maxBytes        = 128 << 20
	maxLinks        = 1 << 18 // and hosts' addresses
	maxRails        = 256
	maxMeasurements = 1 << 20
	maxPorts        = 1 << 24

	// The log cuts an event into messages only between switches and between samples, so each must fit in one. The
	// limits above keep the number of messages, and the size of a sample for one pair, within the log's.
	maxItem = 896 << 10
)

// What the event's JSON takes for each, besides names and addresses.
const bytesOfLink, bytesOfAddress, bytesOfExit, bytesOfPort = 54, 7, 23, 6

// A tally holds a file against the limits before anything is built. It keeps only hashes, so a refusal costs little.
type tally struct {
	seed      maphash.Seed
	links     map[uint64]bool // whether its bytes are counted
	addresses map[uint64]bool

	measurements, ports int
	linkBytes           map[uint64]int // by switch
	everyPairBytes      map[uint64]int // by switch, of its sample for `* *`
}

func newTally() *tally {
	return &tally{
		seed: maphash.MakeSeed(), links: map[uint64]bool{}, addresses: map[uint64]bool{},
		linkBytes: map[uint64]int{}, everyPairBytes: map[uint64]int{},
	}
}

func (t *tally) hash(word string) uint64 { return maphash.String(t.seed, strings.ToLower(word)) }

func (t *tally) host(_, address, end string) error {
	size := 0
	if key := t.hash(address); !t.addresses[key] {
		t.addresses[key], size = true, bytesOfAddress+len(address)
	}
	return t.link(end, "", size)
}

func (t *tally) cable(one, other string, _ bool) error {
	if err := t.link(one, other, 0); err != nil {
		return err
	}
	return t.link(other, one, 0)
}

func (t *tally) link(end, peer string, size int) error {
	device, link, _ := strings.Cut(end, ":")
	if key := t.hash(end); !t.links[key] {
		t.links[key], size = true, size+bytesOfLink+len(link)+len(peer)
	}
	key := t.hash(device)
	t.linkBytes[key] += size
	if t.linkBytes[key] > maxItem {
		return fmt.Errorf("the links and hosts of %.70q are larger than the limit of %d KiB", device, maxItem>>10)
	}
	return t.checkLinks()
}

func (t *tally) checkLinks() error {
	if max(len(t.links), len(t.addresses)) > maxLinks {
		return fmt.Errorf("more links or hosts than the limit of %d", maxLinks)
	}
	return nil
}

func (t *tally) measure(_ int, end, from, _ string, ranges []portRange) error {
	ports := 0
	for _, r := range ranges {
		ports += int(r.last-r.first) + 1
	}
	t.measurements, t.ports = t.measurements+1, t.ports+ports
	switch {
	case t.measurements > maxMeasurements:
		return fmt.Errorf("more lines of ports than the limit of %d", maxMeasurements)
	case t.ports > maxPorts:
		return fmt.Errorf("more ports than the limit of %d; a few for each link and pair are enough", maxPorts)
	}
	if from == anyHost {
		device, link, _ := strings.Cut(end, ":")
		key := t.hash(device)
		t.everyPairBytes[key] += bytesOfExit + len(link) + bytesOfPort*ports
		if t.everyPairBytes[key] > maxItem {
			return fmt.Errorf("the ports of %.70q for `* *` are larger than the limit of %d KiB", device, maxItem>>10)
		}
	}
	if key := t.hash(end); !t.links[key] {
		t.links[key] = false
	}
	return t.checkLinks()
}
