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

// Limits of a QoS policy. The SA tries the rules in turn, and the log holds each in one message.
const (
	maxQoSRules     = 1024
	maxInRule       = 1024 // items in each list of a rule or a level
	maxGroupMembers = 500_000
	maxQoSName      = 100
)

// A QoSPolicy is what a qos-policy.conf says. Its last rule is the default.
type QoSPolicy struct {
	Rules    []events.QoSRule
	Groups   []events.PortGroup
	Warnings []string
}

// LoadQoSPolicy reads OpenSM's qos-policy.conf. What makes OpenSM run with no policy at all is an error.
func LoadQoSPolicy(path string) (QoSPolicy, error) { return load(path, readQoSPolicy) }

// parents has the block in which each may stand.
var parents = map[string]string{
	"port-groups": "", "qos-setup": "", "qos-levels": "", "qos-match-rules": "", "qos-ulps": "",
	"port-group": "port-groups", "qos-level": "qos-levels", "qos-match-rule": "qos-match-rules",
}

type policyFile struct {
	*source
	QoSPolicy
	open    string // the innermost block
	blocks  int
	members int

	group events.PortGroup
	level events.QoSLevel
	hasSL bool
	rule  matchRule

	levels     map[string]events.QoSLevel
	matches    []matchRule
	ulps       []events.QoSRule
	ulpDefault *events.QoSLevel
}

// A matchRule names its level, which may come later in the file.
type matchRule struct {
	events.QoSRule
	level string
	line  int
}

func readQoSPolicy(file *source) (QoSPolicy, error) {
	f := &policyFile{source: file, levels: map[string]events.QoSLevel{}}
	err := file.eachLine(maxListFile, f.parse)
	switch {
	case err != nil:
	case f.open != "":
		err = f.errorAt(f.line, "the file ends before end-%s", f.open)
	case !f.hasText:
		f.warnings = []string{f.errorf("the QoS policy is empty, and counts as no file").Error()}
	case f.blocks == 0:
		err = f.lacks("a QoS policy, such as qos-ulps, then default : 0, then end-qos-ulps")
	default:
		err = f.finish()
	}
	f.Warnings = f.warnings
	return f.QoSPolicy, err
}

var strayField = regexp.MustCompile(`(?i)^(default|sdp|rds|iser|ipoib|srp|any|name|sl|source|destination)\s*[,:]`)

func (f *policyFile) parse(line cursor) error {
	text, _, _ := strings.Cut(string(line), "#")
	text = strings.TrimSpace(text)
	block, ends := strings.CutPrefix(strings.ToLower(text), "end-")
	parent, isBlock := parents[block]
	name, value, isField := strings.Cut(text, ":")
	name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
	switch {
	case text == "":
		return errForeign
	case ends && block == f.open && isBlock:
		f.open = parent
		return f.end(block)
	case f.open == "qos-setup":
		if len(f.warnings) == 0 {
			f.warn("qos-setup is not used, as in OpenSM: the tables come from the qos_ options")
		}
		return nil
	case isBlock && !ends && parent == f.open:
		f.open, f.blocks = block, f.blocks+1
		f.group, f.level, f.hasSL, f.rule = events.PortGroup{}, events.QoSLevel{}, false, matchRule{line: f.line}
		return nil
	case f.open == "" && (isBlock || strayField.MatchString(text)):
		return fmt.Errorf("%.40q is outside its section", text)
	case f.open == "":
		return errForeign
	case !isField || parents[f.open] == "" && f.open != "qos-ulps":
		return fmt.Errorf("%.40q does not belong in %s; or is end-%[2]s missing?", text, f.open)
	case f.open == "qos-ulps":
		return f.addULP(name, value)
	case name == "use":
		return nil
	case f.open == "port-group":
		return f.setGroup(setting{name: name, value: value})
	case f.open == "qos-level":
		return f.setLevel(setting{name: name, value: value})
	}
	return f.setRule(setting{name: name, value: value})
}

func (f *policyFile) end(block string) error {
	_, twice := f.levels[strings.ToLower(f.level.Name)]
	switch {
	case block == "port-group" && f.group.Name == "", block == "qos-level" && f.level.Name == "":
		return fmt.Errorf("the %s has no name", block)
	case block == "port-group" && f.hasGroup(f.group.Name), block == "qos-level" && twice:
		return fmt.Errorf("another %s has the same name", block)
	case block == "port-group":
		return f.addGroup(f.group)
	case block == "qos-level" && !f.hasSL:
		return errors.New("the qos-level has no sl")
	case block == "qos-level":
		f.levels[strings.ToLower(f.level.Name)] = f.level
	case block == "qos-match-rule" && f.rule.level == "":
		return errors.New("the qos-match-rule has no qos-level-name")
	case block == "qos-match-rule":
		f.matches = append(f.matches, f.rule)
	}
	return f.checkCounts()
}

func (f *policyFile) checkCounts() error {
	if max(len(f.levels), len(f.matches)+len(f.ulps), len(f.Groups)/4) > maxQoSRules {
		return fmt.Errorf("more than the limit of %d rules, %[1]d levels or %d port groups", maxQoSRules, 4*maxQoSRules)
	}
	if f.members > maxGroupMembers {
		return fmt.Errorf("the port groups have more than the limit of %d members", maxGroupMembers)
	}
	return nil
}

func (f *policyFile) hasGroup(name string) bool {
	return slices.ContainsFunc(f.Groups, func(g events.PortGroup) bool { return g.Name == name })
}

func (f *policyFile) addGroup(g events.PortGroup) error {
	if max(len(g.PKeys), len(g.Partitions), len(g.Classes)) > maxInRule {
		return fmt.Errorf("the port group has more than the limit of %d partitions", maxInRule)
	}
	f.members += len(g.GUIDs) + len(g.Ports)
	f.Groups = append(f.Groups, SplitPortGroup(g)...)
	return f.checkCounts()
}

// SplitPortGroup returns a group as items that are small enough for the log.
func SplitPortGroup(g events.PortGroup) []events.PortGroup {
	const most = 512
	items := []events.PortGroup{{Name: g.Name, Partitions: g.Partitions, PKeys: g.PKeys, Classes: g.Classes}}
	for some := range slices.Chunk(g.GUIDs, most) {
		items = append(items, events.PortGroup{Name: g.Name, GUIDs: some})
	}
	for some := range slices.Chunk(g.Ports, most) {
		items = append(items, events.PortGroup{Name: g.Name, Ports: some})
	}
	for some := range slices.Chunk(g.Hosts, most) {
		items = append(items, events.PortGroup{Name: g.Name, Hosts: some})
	}
	if len(items) > 1 && len(g.Partitions)+len(g.PKeys)+len(g.Classes) == 0 {
		return items[1:]
	}
	return items
}

var (
	portName       = regexp.MustCompile(`^(.+)/[Pp](\d{1,3})$`)
	groupNodeTypes = map[string]events.PortClass{
		"ca": events.AllHosts, "switch": events.AllSwitches, "router": events.AllRouters,
		"all": events.AllPorts, "self": events.ManagerPort,
	}
)

func (f *policyFile) setGroup(s setting) (err error) {
	g := &f.group
	var words []string
	switch s.name {
	case "name":
		g.Name, err = s.text()
		g.Name = strings.ToLower(g.Name)
	case "port-guid":
		g.GUIDs, err = s.addIntervals(g.GUIDs, 1<<64-1)
	case "pkey":
		g.PKeys, err = s.addPKeys(g.PKeys)
	case "partition":
		g.Partitions, err = s.addWords(g.Partitions)
	case "port-name":
		words, err = s.addWords(nil)
		for _, word := range words {
			parts := portName.FindStringSubmatch(word)
			if parts == nil {
				return fmt.Errorf("%.70q is not a port's name, such as node01 HCA-1/P1", word)
			}
			number, _ := strconv.Atoi(parts[2]) // it has at most three digits
			g.Ports = append(g.Ports, fmt.Sprintf("%s/P%d", parts[1], number))
		}
	case "node-type":
		for word := range strings.FieldsFuncSeq(strings.ToLower(s.value), isListSeparator) {
			if groupNodeTypes[word] == "" {
				return fmt.Errorf("%.40q is not a node-type; expected CA, SWITCH, ROUTER, ALL or SELF", word)
			}
			g.Classes = append(g.Classes, groupNodeTypes[word])
		}
	default:
		err = s.unknownIn(f.open, "name, use, port-guid, port-name, partition, pkey or node-type")
	}
	return err
}

func (f *policyFile) setLevel(s setting) (err error) {
	l := &f.level
	var n uint64
	switch s.name {
	case "name":
		l.Name, err = s.text()
	case "sl":
		n, err = s.number(0, 15)
		l.SL, f.hasSL = events.SL(n), true
	case "mtu-limit":
		n, err = s.number(1, 5)
		l.MTU = 128 << n
	case "rate-limit":
		n, err = s.number(2, highestRate)
		l.Rate = events.RateCode(n)
	case "packet-life":
		n, err = s.number(0, 63)
		l.Life, l.HasLife = uint8(n), true
	case "pkey":
		l.PKeys, err = s.addPKeys(l.PKeys)
	case "path-bits":
		f.warn("path-bits is not used, as in OpenSM")
	default:
		err = s.unknownIn(f.open, "name, use, sl, mtu-limit, rate-limit, packet-life or pkey")
	}
	return errors.Join(err, checkLists(len(l.PKeys)))
}

func (f *policyFile) setRule(s setting) (err error) {
	r, names := &f.rule, setting{name: s.name, value: strings.ToLower(s.value)}
	switch s.name {
	case "qos-level-name":
		r.level, err = names.text()
	case "source":
		r.Sources, err = names.addWords(r.Sources)
	case "destination":
		r.Destinations, err = names.addWords(r.Destinations)
	case "pkey":
		r.PKeys, err = s.addPKeys(r.PKeys)
	case "service-id":
		r.ServiceIDs, err = s.addIntervals(r.ServiceIDs, 1<<64-1)
	case "qos-class":
		r.QoSClasses, err = s.addIntervals(r.QoSClasses, 1<<12-1)
	default:
		err = s.unknownIn(f.open, "qos-level-name, use, source, destination, pkey, service-id or qos-class")
	}
	lists := checkLists(len(r.Sources)+len(r.Destinations), len(r.PKeys), len(r.ServiceIDs), len(r.QoSClasses))
	return errors.Join(err, lists)
}

func checkLists(lengths ...int) error {
	if slices.Max(lengths) > maxInRule {
		return fmt.Errorf("the list has more than the limit of %d items", maxInRule)
	}
	return nil
}

// finish puts the rules in the order in which OpenSM tries them.
func (f *policyFile) finish() error {
	for _, rule := range f.matches {
		level, found := f.levels[rule.level]
		if !found {
			return f.errorAt(rule.line, "there is no qos-level %q", rule.level)
		}
		for _, name := range slices.Concat(rule.Sources, rule.Destinations) {
			if !f.hasGroup(name) {
				return f.errorAt(rule.line, "there is no port-group %q", name)
			}
		}
		rule.Level = level
		f.Rules = append(f.Rules, rule.QoSRule)
	}
	last, found := f.levels["default"]
	if !found && f.ulpDefault == nil {
		return f.errorf("it has no qos-level named DEFAULT, nor default in qos-ulps, so OpenSM would use none of it")
	}
	if !found {
		last = *f.ulpDefault
	}
	f.Rules = append(append(f.Rules, f.ulps...), events.QoSRule{Level: last})
	return nil
}

func (s setting) unknownIn(block, expected string) error {
	return fmt.Errorf("%.40q is not a field of a %s; expected %s", s.name, block, expected)
}

func (s setting) text() (string, error) {
	text := strings.Trim(s.value, "\" \t")
	if text == "" || len(text) > maxQoSName {
		return "", fmt.Errorf("%s takes names of 1 to %d bytes", s.name, maxQoSName)
	}
	return text, nil
}

var listedWord = regexp.MustCompile(`(?:"[^"]*"|[^,])+`)

func (s setting) addWords(list []string) ([]string, error) {
	words := listedWord.FindAllString(s.value, -1)
	if len(words) == 0 {
		return nil, fmt.Errorf("%s has no value", s.name)
	}
	for _, word := range words {
		text, err := setting{name: s.name, value: word}.text()
		if err != nil {
			return nil, err
		}
		list = append(list, text)
	}
	return list, nil
}

var blankDash = regexp.MustCompile(`\s*-\s*`)

// addIntervals reads a list such as 7-9,11.
func (s setting) addIntervals(list []events.Interval, most uint64) ([]events.Interval, error) {
	items := strings.FieldsFunc(blankDash.ReplaceAllString(s.value, "-"), isListSeparator)
	if len(items) == 0 {
		return nil, fmt.Errorf("%s has no value", s.name)
	}
	for _, item := range items {
		low, high, isRange := strings.Cut(item, "-")
		if !isRange {
			high = low
		}
		first, badFirst := strconv.ParseUint(low, 0, 64)
		last, badLast := strconv.ParseUint(high, 0, 64)
		if badFirst != nil || badLast != nil || max(first, last) > most {
			return nil, fmt.Errorf("%s takes numbers up to %#x, or ranges such as 7-9, not %.50q", s.name, most, item)
		}
		list = append(list, events.Interval{First: min(first, last), Last: max(first, last)})
	}
	return list, nil
}

// addPKeys leaves out the bit of the membership.
func (s setting) addPKeys(list []events.Interval) ([]events.Interval, error) {
	const full = uint64(events.Full)
	given, err := s.addIntervals(nil, 0xffff)
	for _, keys := range given {
		if keys.First < full {
			list = append(list, events.Interval{First: keys.First, Last: min(keys.Last, full-1)})
		}
		if keys.Last >= full {
			list = append(list, events.Interval{First: max(keys.First, full) - full, Last: keys.Last - full})
		}
	}
	return list, err
}
