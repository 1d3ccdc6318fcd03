package cli

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/history"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// A qosClass is a class as the operator wrote it.
type qosClass struct {
	events.QoSClass
	hosts    []string
	services []events.Interval
}

// addQoSClasses turns classes into tables and rules. Of two that claim a path, the first has it.
func addQoSClasses(config *events.Config, texts []string) (err error) {
	var classes []events.QoSClass
	for _, text := range texts {
		class, err := parseQoSClass(text)
		if err != nil {
			return fmt.Errorf("--qos-class %.60q: %w", text, err)
		}
		classes = append(classes, class.QoSClass)
		level, group := events.QoSLevel{Name: class.Name, SL: class.SL}, []string{strings.ToLower(class.Name)}
		if len(class.services) > 0 {
			config.QoSRules = append(config.QoSRules, events.QoSRule{ServiceIDs: class.services, Level: level})
		}
		if len(class.hosts) > 0 {
			items := formats.SplitPortGroup(events.PortGroup{Name: group[0], Hosts: class.hosts})
			config.PortGroups = append(config.PortGroups, items...)
			config.QoSRules = append(config.QoSRules,
				events.QoSRule{Sources: group, Level: level}, events.QoSRule{Destinations: group, Level: level})
		}
	}
	config.QoS, err = qos.OfClasses(classes)
	if err != nil {
		return fmt.Errorf("--qos-class %w", err)
	}
	return nil
}

var (
	className   = regexp.MustCompile(`^[\w.-]{1,64}$`)
	looseFields = regexp.MustCompile(`\s*([=,])\s*`)
)

func parseQoSClass(text string) (class qosClass, err error) {
	const longest, example = 64 << 10, "storage sl=1 share=30 hosts=nas[1-8]"
	if len(text) > longest {
		return class, fmt.Errorf("it is longer than the limit of %d KiB", longest>>10)
	}
	words := strings.Fields(looseFields.ReplaceAllString(text, "$1"))
	if len(words) == 0 || !className.MatchString(strings.TrimSuffix(words[0], ":")) {
		return class, errors.New("a class begins with its name, as in " + example)
	}
	class.Name = strings.TrimSuffix(words[0], ":")
	var given []string
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		name = strings.ToLower(name)
		if slices.Contains(given, name) {
			return class, fmt.Errorf("it has %s twice", name)
		}
		given = append(given, name)
		if err := class.set(name, value); err != nil {
			return class, err
		}
	}
	if !slices.Contains(given, "sl") || class.Share == 0 {
		return class, errors.New("a class needs an sl and a share, as in " + example)
	}
	return class, nil
}

func (c *qosClass) set(name, value string) (err error) {
	if value == "" {
		return fmt.Errorf("%.40q has no value", name)
	}
	n, notNumber := strconv.ParseUint(strings.TrimSuffix(value, "%"), 10, 8)
	switch name {
	case "sl":
		if notNumber != nil || n > 15 {
			return errors.New("sl takes 0 to 15")
		}
		c.SL = events.SL(n)
	case "share":
		if notNumber != nil || n < 1 || n > 100 {
			return errors.New("share takes 1 to 100, in percent")
		}
		c.Share = uint8(n)
	case "partition", "partitions":
		c.Partitions = append(c.Partitions, strings.Split(value, ",")...)
	case "hosts":
		c.hosts, err = history.ExpandHosts(value)
		for i, host := range c.hosts {
			c.hosts[i] = fabric.HostName(host)
		}
	case "service-id":
		for item := range strings.SplitSeq(value, ",") {
			low, high, _ := strings.Cut(item, "-")
			first, badFirst := strconv.ParseUint(low, 0, 64)
			last, badLast := strconv.ParseUint(cmp.Or(high, low), 0, 64)
			if badFirst != nil || badLast != nil || last < first {
				return fmt.Errorf("service-id takes numbers, or ranges such as 0x1060000-0x106ffff, not %.40q", item)
			}
			c.services = append(c.services, events.Interval{First: first, Last: last})
		}
	default:
		return fmt.Errorf("%.40q is not a field of a class; expected sl, share, hosts, partition or service-id", name)
	}
	return err
}
