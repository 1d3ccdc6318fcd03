package projector

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/events"
)

// tenant returns a partition whose members are the ports 1 to 9 that some digits name.
func tenant(name string, key events.PKey, ports string) events.Partition {
	p := events.Partition{Name: name, Key: key}
	for _, digit := range ports {
		p.Members = append(p.Members, events.Member{Port: events.GUID(digit - '0'), Full: true})
	}
	return p
}

func file(tenants ...events.Partition) *events.Config {
	return &events.Config{Partitions: append(OpenPartitions(), tenants...)}
}

func command(remove bool, p events.Partition) *events.PartitionEdit {
	return &events.PartitionEdit{Name: p.Name, Key: p.Key, Remove: remove, Members: p.Members}
}

func tenantsOf(s *State) string {
	var all []string
	for _, p := range s.Partitions()[1:] {
		text := p.Name + ":"
		for port := range events.GUID(10) {
			keys := s.PKeys().Keys(events.Host, &events.PortStatus{PortID: events.PortID{Node: 1}, GUID: port})
			if PKeyTable(keys).Has(p.Key) {
				text += fmt.Sprint(uint64(port))
			}
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestFilesAndCommandsDoNotUndoEachOther(t *testing.T) {
	type log = []events.Body
	a := func(ports string) events.Partition { return tenant("a", 1, ports) }
	add := func(p events.Partition) events.Body { return command(false, p) }
	remove := func(p events.Partition) events.Body { return command(true, p) }
	everyone := events.Partition{Name: "a", Key: 1, Members: []events.Member{{Class: events.AllHosts}}}
	overwriting, kept := file(a("12")), file(tenant("kept", 1, "12"))
	overwriting.Overwrites, kept.Partitions[1].Kept = true, true
	for name, c := range map[string]struct {
		log   log
		want  string
		edits int
	}{
		"the same file":             {log{file(a("12")), add(a("3")), remove(a("1")), file(a("12"))}, "a:23", 1},
		"a file with other changes": {log{file(a("12")), add(a("3")), file(a("14"), tenant("b", 2, "5"))}, "a:134 b:5", 1},
		"a file that agrees":        {log{file(a("1")), add(a("3")), file(a("13")), file(a("1"))}, "a:1", 0},
		"a command that agrees":     {log{file(a("12")), remove(a("2")), add(a("2")), file(a("1"))}, "a:1", 0},
		"a removed partition":       {log{file(a("12")), remove(a("")), file(a("123"))}, "", 1},
		"a file that drops it too":  {log{file(a("12")), remove(a("")), file(), file(a("3"))}, "a:3", 0},
		"a PKey that is used again": {log{file(a("12")), remove(a("")), add(a("3")), file(a("12"))}, "a:3", 1},
		"a file that takes one on":  {log{file(), add(a("12")), file(a("13"))}, "a:123", 1},
		"a file that drops one":     {log{file(a("1")), add(a("2")), file()}, "a:2", 1},
		"another tenant's PKey":     {log{file(), add(a("1")), file(tenant("b", 1, "12"))}, "a:1", 1},
		"one of a class":            {log{file(everyone), remove(a("1234")), file(everyone)}, "a:056789", 1},
		"a file that overwrites":    {log{file(a("12")), remove(a("1")), add(tenant("b", 2, "3")), overwriting}, "a:12", 0},
		"a port that brings a PKey": {log{add(a("12")), remove(a("")), kept}, "", 1},
	} {
		s := NewState()
		for _, body := range c.log {
			feed(s, body)
		}
		if got := tenantsOf(s); got != c.want || len(s.PartitionEdits) != c.edits {
			t.Errorf("%s: the partitions are %q, with %d edits", name, got, len(s.PartitionEdits))
		}
	}
}

func TestAFileMayNotMeanAnotherPartitionThanACommand(t *testing.T) {
	s := NewState()
	feed(s, file(tenant("a", 1, "12"), tenant("gone", 3, "4")))
	feed(s, command(true, tenant("a", 1, "2")))
	feed(s, command(false, tenant("b", 2, "3")))
	feed(s, command(true, tenant("gone", 3, "")))
	for refused, partitions := range map[bool][]events.Partition{
		true:  {tenant("c", 2, "34"), tenant("b", 4, "3"), tenant("a", 4, "12"), tenant("gone", 4, "4")},
		false: {tenant("b", 2, "34"), tenant("renamed", 2, "3"), tenant("new", 3, "5"), tenant("gone", 3, "4")},
	} {
		for _, p := range partitions {
			if err := s.PartitionEdits.Conflict(file(p)); (err != nil) != refused {
				t.Errorf("%s=%v: %v", p.Name, p.Key, err)
			}
		}
	}
}

func TestAFileMayNotUndoRemovalsByExchangingPKeys(t *testing.T) {
	s := NewState()
	feed(s, file(tenant("a", 1, "12"), tenant("b", 2, "34")))
	feed(s, command(true, tenant("a", 1, "2")))
	feed(s, command(true, tenant("b", 2, "4")))
	if s.PartitionEdits.Conflict(file(tenant("b", 1, "34"), tenant("a", 2, "12"))) == nil {
		t.Error("the file is taken, and with it the hosts that were removed")
	}
}
