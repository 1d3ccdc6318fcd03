package formats

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// mostRules bounds the members and groups of all partitions together, since one event holds them.
const mostRules = 500_000

// LoadPartitions reads OpenSM's partitions.conf. The default partition comes first, whether the file has it or not.
// Where OpenSM would pass over a word, or fall back to an open fabric, this is an error.
// The warnings name what has no effect here and cannot weaken isolation.
func LoadPartitions(path string) (partitions []events.Partition, warnings []string, err error) {
	partitions, err = load(path, func(file *source) ([]events.Partition, error) {
		defer func() { warnings = file.warnings }()
		return readPartitions(file)
	})
	return partitions, warnings, err
}

// A partitionFile is what has been read so far.
type partitionFile struct {
	*source
	all     []*events.Partition
	byKey   map[events.PKey]*events.Partition
	byName  map[string]*events.Partition
	groups  map[events.MGID]bool
	unnamed events.PKey // the last key that was made up

	open               *definition // until its semicolon
	definitions, rules int
}

// A definition is the head of a rule: NAME=KEY and flags, up to the colon.
type definition struct {
	*events.Partition
	group       groupFlags
	ipoib, full bool
	first       int
}

func readPartitions(file *source) ([]events.Partition, error) {
	f := &partitionFile{
		source: file, groups: map[events.MGID]bool{},
		byKey: map[events.PKey]*events.Partition{}, byName: map[string]*events.Partition{},
	}
	members := []events.Member{{Class: events.AllPorts}, {Class: events.ManagerPort, Full: true}}
	f.partition("Default", events.DefaultPartition).Members = members
	if err := file.eachLine(maxListFile, f.parse); err != nil {
		return nil, err
	}
	if f.definitions == 0 {
		return nil, file.lacks("a partition, such as Default=0x7fff,ipoib: ALL=full;")
	}
	var partitions []events.Partition
	for _, p := range f.all {
		if len(p.Members) > 0 {
			partitions = append(partitions, *p)
		}
	}
	return partitions, nil
}

// shellTalk is a prompt, or what a terminal prints around a file. Any other stray line may be a rule with a slip in it.
var shellTalk = regexp.MustCompile(`^(\[[^;=]*$|=~|[$%>] |[\w.-]+@[\w.-]+[^;=]*([$%>]|$))`)

func (f *partitionFile) parse(line cursor) error {
	text, _, _ := strings.Cut(string(line), "#")
	if shellTalk.MatchString(text) {
		return errForeign
	}
	for i, rule := range strings.Split(text, ";") {
		if i > 0 {
			f.open = nil
		}
		rule = strings.TrimSpace(rule)
		if rule != "" && f.open == nil {
			head, members, found := strings.Cut(rule, ":")
			if !found {
				return fmt.Errorf("%.40q is outside a partition; expected NAME=KEY, its flags and a colon on one line",
					rule)
			}
			if err := f.define(settings(head)); err != nil {
				return err
			}
			rule = members
		}
		if err := f.list(settings(rule)); err != nil {
			return err
		}
	}
	return nil
}

func (f *partitionFile) define(head []setting) error {
	name, number := head[0].name, head[0]
	if !number.given && name != "" && '0' <= name[0] && name[0] <= '9' {
		name, number = "", setting{value: name, given: true}
	}
	var key events.PKey
	number.name = "the P_Key"
	if number.given {
		n, err := number.number(0, 0xffff)
		if err != nil {
			return err
		}
		key = events.PKey(n).Number()
	}
	f.definitions++
	d := &definition{Partition: f.partition(name, key)}
	if d.Partition == nil {
		return errors.New("no P_Key is left for this partition")
	}
	d.group.Group = d.Key.Broadcast()
	d.group.QKey = 0
	for _, flag := range head[1:] {
		if err := d.set(flag, f.definitions); err != nil {
			return err
		}
	}
	if d.group.Level != 0 {
		d.SL, d.group.Level = d.group.Level, 0 // its groups take it while QoS is on
	}
	f.open = d
	if d.ipoib {
		f.addGroups(d.group.broadcast())
	}
	return nil
}

// partition finds or begins one. With no key, it goes by the name, and failing that takes the lowest free key.
func (f *partitionFile) partition(name string, key events.PKey) *events.Partition {
	if key == 0 && f.byName[name] != nil {
		return f.byName[name]
	}
	for key == 0 {
		f.unnamed++
		if f.unnamed == events.DefaultPartition {
			return nil
		}
		if f.byKey[f.unnamed] == nil {
			key = f.unnamed
		}
	}
	if f.byKey[key] == nil {
		if name == "" {
			name = fmt.Sprintf("%04x", uint16(key))
		}
		p := &events.Partition{Name: name, Key: key}
		f.all, f.byKey[key] = append(f.all, p), p
		if f.byName[name] == nil {
			f.byName[name] = p
		}
	}
	return f.byKey[key]
}

func (d *definition) set(flag setting, ordinal int) (err error) {
	if known, err := d.group.set(flag); known {
		return err
	}
	switch {
	case flag.is("ipoib"):
		d.ipoib = true
	case flag.is("defmember"):
		d.full, err = flag.full()
	case strings.EqualFold(flag.name, "indx0"):
		d.first = ordinal
	default:
		err = fmt.Errorf("%.40q is not a flag of a partition; expected ipoib, defmember, indx0, %s",
			flag.name, groupFlagNames)
	}
	return err
}

// list takes in ports. A group takes the rest of its line as flags.
func (f *partitionFile) list(items []setting) error {
	for i, item := range items {
		if f.rules > mostRules {
			return fmt.Errorf("more members and groups than the limit of %d", mostRules)
		}
		if strings.EqualFold(item.name, "mgid") {
			groups, err := f.open.group.describe(item.value, items[i+1:])
			f.addGroups(groups...)
			return err
		}
		if item == (setting{}) || item.is("NONE") {
			continue
		}
		if strings.EqualFold(item.name, "ALL_VCAS") {
			f.warn("ALL_VCAS adds no member, since there are no virtual ports")
			continue
		}
		member, err := f.open.member(item)
		if err != nil {
			return err
		}
		f.open.Members = append(f.open.Members, member)
		f.rules++
	}
	return nil
}

// addGroups keeps the first description of each.
func (f *partitionFile) addGroups(groups ...events.Group) {
	for _, group := range groups {
		if !f.groups[group.MGID] {
			f.groups[group.MGID], f.open.Groups = true, append(f.open.Groups, group)
			f.rules++
		}
	}
}

var (
	classWords = []string{"ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF"}
	classes    = []events.PortClass{
		events.AllPorts, events.AllHosts, events.AllSwitches, events.AllRouters, events.ManagerPort,
	}
)

func (d *definition) member(item setting) (member events.Member, err error) {
	member = events.Member{Full: d.full, First: d.first}
	if at := slices.IndexFunc(classWords, item.is); at >= 0 {
		member.Class = classes[at]
	} else if guid, err := strconv.ParseUint(item.name, 0, 64); err == nil && guid != 0 {
		member.Port = events.GUID(guid)
	} else {
		return member, fmt.Errorf("%.40q is not a port's GUID such as 0x0002c90300001235, nor one of %s; "+
			"or does partition %.40q lack its semicolon?",
			item.name, strings.Join(classWords, ", "), d.Name)
	}
	if item.given {
		member.Full, err = item.full()
	}
	return member, err
}
