package server

import (
	"reflect"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge"
)

// A loggedSetting is a flag whose value is part of the log's configuration.
type loggedSetting struct {
	flag   string
	routes bool // another value means other routes
	copy   func(to, from *events.Config)
}

// loggedSettings are the only way for a flag into a log that has a configuration, so what is left out stays.
var loggedSettings = []loggedSetting{
	{"engine", true, func(to, from *events.Config) { to.Engine = from.Engine }},
	{"lanes", true, func(to, from *events.Config) { to.Lanes = from.Lanes }},
	{"roots", true, func(to, from *events.Config) { to.Roots = from.Roots }},
	{"compute-nodes", true, func(to, from *events.Config) { to.Compute = from.Compute }},
	{"io-nodes", true, func(to, from *events.Config) { to.IO = from.IO }},
	{"lmc", false, func(to, from *events.Config) { to.LMC = from.LMC }},
	{"guid2lid", false, func(to, from *events.Config) { to.LIDs = from.LIDs }},
	{"subnet-prefix", false, func(to, from *events.Config) { to.Prefix = from.Prefix }},
	{"node-name-map", false, func(to, from *events.Config) { to.Names = from.Names }},
	{"plan", false, func(to, from *events.Config) { to.Cabling = from.Cabling }},
	{"partitions", false, func(to, from *events.Config) { to.Partitions = from.Partitions }},
	{"qos", false, copyQoSOptions},
	{"qos-policy", false, copyQoSPolicy},
	{"qos-class", false, copyQoSClasses},
	{"flaps", false, func(to, from *events.Config) { to.Flaps.Failures = from.Flaps.Failures }},
	{"flap-window", false, func(to, from *events.Config) { to.Flaps.Within = from.Flaps.Within }},
	{"flap-hold", false, func(to, from *events.Config) { to.Flaps.Hold = from.Flaps.Hold }},
}

func (s loggedSetting) differs(a, b events.Config) bool {
	changed := a
	s.copy(&changed, &b)
	return !reflect.DeepEqual(changed, a)
}

// Given has the flags that the command line, the environment or the configuration file gave.
type Given map[string]bool

func (g Given) has(s loggedSetting) bool { return g[s.flag] }

// LeftOut says which settings a takeover reads from the fabric.
func (g Given) LeftOut() hwbridge.LeftOut {
	return hwbridge.LeftOut{
		Partitions: !g["partitions"], LMC: !g["lmc"], Prefix: !g["subnet-prefix"], QoS: !g["qos"] && !g["qos-class"],
	}
}

// Overlay returns the log's configuration with those of a manager's own settings that were given.
func (g Given) Overlay(logged, own events.Config) events.Config {
	config, _ := overlay(logged, own, g.has)
	return config
}

// InLog says whether the log keeps a flag's value.
func InLog(flag string) bool {
	return slices.ContainsFunc(loggedSettings, func(s loggedSetting) bool { return s.flag == flag })
}

// A choice says whether a setting applies.
type choice func(loggedSetting) bool

// overlay returns the log's configuration with those of a manager's own settings that apply. It also names the
// settings that stay as the log has them although the manager's differ.
func overlay(logged, own events.Config, applies choice) (config events.Config, kept []loggedSetting) {
	config = logged
	if logged.Source == "" {
		config = own
	} else if logged.Observe && !own.Observe {
		config.Partitions = nil // an observer wrote none
	}
	config.Observe = own.Observe
	if config.Flaps == (events.FlapPolicy{}) { // never, which has no times
		config.Flaps.Within, config.Flaps.Hold = own.Flaps.Within, own.Flaps.Hold
	}
	for _, setting := range loggedSettings {
		if applies(setting) {
			setting.copy(&config, &own)
		} else if setting.differs(config, own) {
			kept = append(kept, setting)
		}
	}
	if config.Flaps.Failures == 0 {
		config.Flaps = events.FlapPolicy{}
	}
	return config, kept
}
