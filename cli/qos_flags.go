package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// qosFlags are shared by serve, preflight, route and verify.
type qosFlags struct {
	QoS       string   `name:"qos" placeholder:"FILE" predictor:"file" help:"OpenSM's qos_ options, as in an opensm.conf, or none. Unset, QoS stays."`
	QoSPolicy string   `name:"qos-policy" placeholder:"FILE" predictor:"file" help:"OpenSM's qos-policy.conf, or none."`
	QoSClass  []string `name:"qos-class" placeholder:"CLASS" sep:"none" help:"In place of those files, a class such as 'storage sl=1 share=30 hosts=nas[1-8]'. It may be repeated."`
}

// addQoS comes after the partitions, whose SLs it checks.
func (f qosFlags) addQoS(config *events.Config, logger *slog.Logger) (err error) {
	var warnings []string
	switch {
	case len(f.QoSClass) == 0 || slices.Equal(f.QoSClass, []string{none}):
		warnings, err = f.addQoSFiles(config)
	case namesFile(f.QoS) || namesFile(f.QoSPolicy):
		err = errors.New("give --qos-class, or else OpenSM's files with --qos and --qos-policy")
	default:
		err = addQoSClasses(config, f.QoSClass)
	}
	q := projector.QoSOf(*config)
	for _, p := range config.Partitions {
		if p.SL != 0 && !q.On() {
			warnings = append(warnings, fmt.Sprintf("partition %s has sl=%d, which counts only while QoS is on, "+
				"as in OpenSM: see --qos", p.Name, p.SL))
			break
		}
	}
	for _, warning := range warnings {
		logger.Warn(warning)
	}
	if err != nil {
		return err
	}
	blank := projector.NewState()
	return qos.CheckChange(blank, projector.WithConfig(blank, *config))
}

// addQoSFiles follows OpenSM, which reads the policy that its options name if that is there, and none with QoS off.
func (f qosFlags) addQoSFiles(config *events.Config) (warnings []string, err error) {
	var options formats.QoSOptions
	if namesFile(f.QoS) {
		options, err = formats.LoadQoSOptions(f.QoS)
	}
	config.QoS, warnings = options.QoS, options.Warnings
	path := f.QoSPolicy
	if path == "" && options.PolicyFile != "" {
		path = options.PolicyFile
		if _, missing := os.Stat(path); errors.Is(missing, fs.ErrNotExist) {
			return append(warnings, fmt.Sprintf("%s names the QoS policy %s, which is not there", f.QoS, path)), err
		}
	}
	if err != nil || !namesFile(path) {
		return warnings, err
	}
	if options.Off || f.QoS == none {
		return append(warnings, fmt.Sprintf("--qos %s turns QoS off, so %s is not used", f.QoS, path)), nil
	}
	policy, err := formats.LoadQoSPolicy(path)
	if err == nil && len(policy.Rules) == 0 && path == f.QoSPolicy {
		err = fmt.Errorf("%s: the QoS policy is empty; --qos-policy none takes one away", path)
	}
	config.QoSRules, config.PortGroups = policy.Rules, policy.Groups
	return append(warnings, policy.Warnings...), err
}
