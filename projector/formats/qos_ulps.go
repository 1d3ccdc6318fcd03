package formats

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// byPort has the protocols whose ServiceID is a base and a TCP port, with the ports that they use by default.
var byPort = map[string]struct {
	base  uint64
	ports events.Interval
}{
	"sdp":  {0x0001_0000, events.Interval{Last: 0xffff}},
	"rds":  {0x0106_0000, events.Interval{First: 18634, Last: 18634}},
	"iser": {0x0106_0000, events.Interval{First: 3260, Last: 3260}},
}

var ulpHead = regexp.MustCompile(`^([a-z]+)[\s,]*([a-z-]*)\s*(.*)$`)

// addULP reads a line of qos-ulps, such as "ipoib, pkey 0x10 : 2".
func (f *policyFile) addULP(head, value string) error {
	sl, err := setting{name: "the SL", value: value}.number(0, 15)
	if err != nil {
		return err
	}
	parts := ulpHead.FindStringSubmatch(head)
	if parts == nil || parts[2] == "" && parts[3] != "" {
		return unknownULP(head)
	}
	ulp, by := parts[1], setting{name: parts[2], value: parts[3]}
	rule := events.QoSRule{Level: events.QoSLevel{Name: ulp, SL: events.SL(sl)}}
	service, hasPorts := byPort[ulp]
	switch {
	case ulp == "default" && by.name == "":
		f.ulpDefault = &rule.Level
		return nil
	case hasPorts && (by.name == "" || by.name == "port-num"):
		rule.ServiceIDs = []events.Interval{service.ports}
		if by.name != "" {
			rule.ServiceIDs, err = by.addIntervals(nil, 0xffff)
		}
		for i, ports := range rule.ServiceIDs {
			rule.ServiceIDs[i] = events.Interval{First: service.base + ports.First, Last: service.base + ports.Last}
		}
	case ulp == "ipoib" && by.name == "":
		rule.PKeys = []events.Interval{{First: uint64(events.DefaultPartition), Last: uint64(events.DefaultPartition)}}
	case (ulp == "ipoib" || ulp == "any") && by.name == "pkey":
		rule.PKeys, err = by.addPKeys(nil)
	case ulp == "any" && by.name == "service-id":
		rule.ServiceIDs, err = by.addIntervals(nil, 1<<64-1)
	case (ulp == "srp" || ulp == "any") && by.name == "target-port-guid":
		rule.Destinations, err = f.addULPGroup(by)
	case ulp == "any" && by.name == "source-port-guid":
		rule.Sources, err = f.addULPGroup(by)
	case ulp == "any" && by.name == "source-target-port-guid":
		rule.Sources, err = f.addULPGroup(by)
		rule.Destinations = rule.Sources
	default:
		return unknownULP(head)
	}
	f.ulps = append(f.ulps, rule)
	return errors.Join(err, checkLists(len(rule.PKeys), len(rule.ServiceIDs)), f.checkCounts())
}

// addULPGroup makes a port group, with a name that no file can give one.
func (f *policyFile) addULPGroup(by setting) (names []string, _ error) {
	guids, err := by.addIntervals(nil, 1<<64-1)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("#%d", len(f.ulps)+1)
	return []string{name}, f.addGroup(events.PortGroup{Name: name, GUIDs: guids})
}

func unknownULP(head string) error {
	return fmt.Errorf("%.60q is not a rule of qos-ulps; expected %s", head, strings.Join([]string{
		"default", "ipoib [, pkey N]", "sdp, rds or iser [, port-num N]", "srp, target-port-guid N",
		"or any, with pkey, service-id, source-port-guid, target-port-guid or source-target-port-guid",
	}, "; "))
}
