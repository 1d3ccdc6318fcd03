package formats

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector"
	"github.com/fabricctl/fabricctl/projector/qos"
)

// QoSOptions are what an opensm.conf says of QoS.
type QoSOptions struct {
	events.QoS        // zero unless the file turns QoS on
	Off        bool   // it says so
	PolicyFile string // that it names
	Warnings   []string
}

// LoadQoSOptions reads the qos_ lines of an opensm.conf, or a file with only those. Where OpenSM would wrap a number
// around or leave a VL of the file's with no turn, this is an error.
func LoadQoSOptions(path string) (QoSOptions, error) { return load(path, readQoSOptions) }

var (
	optionLine = regexp.MustCompile(`^([A-Za-z][\w-]*)[\s="']+(.*?)[\s"']*$`)
	tableName  = regexp.MustCompile(`^qos_(?:(ca|swe|sw0|rtr)_)?(sl2vl|vlarb_low|vlarb_high|high_limit|max_vls)$`)
	blankColon = regexp.MustCompile(`\s*:\s*`)
)

// A tableOption is a line that sets one of a port's tables.
type tableOption struct {
	line  int
	apply func(*events.VLTables)
	names []events.VL
}

type qosFile struct {
	*source
	QoSOptions
	on, hasOptions bool
	tables         map[events.PortKind]map[string]tableOption // those for every kind are under ""
}

func readQoSOptions(file *source) (QoSOptions, error) {
	f := &qosFile{source: file, tables: map[events.PortKind]map[string]tableOption{}}
	if err := file.eachLine(maxListFile, f.parse); err != nil {
		return QoSOptions{}, err
	}
	var err error
	switch {
	case !f.hasOptions:
		return QoSOptions{}, file.lacks("lines of an opensm.conf, such as qos TRUE")
	case f.Off && len(f.tables) > 0:
		f.warnings = append(f.warnings, f.errorf("it has qos FALSE, so its qos_ options are not used").Error())
		fallthrough
	case f.Off || !f.on && len(f.tables) == 0:
		f.QoS, f.PolicyFile = events.QoS{}, ""
	default:
		err = f.makeTables()
	}
	f.Warnings = f.warnings
	return f.QoSOptions, err
}

func (f *qosFile) parse(line cursor) error {
	text, _, _ := strings.Cut(string(line), "#")
	parts := optionLine.FindStringSubmatch(text + " ")
	if parts == nil {
		return errForeign
	}
	name, value := strings.ReplaceAll(strings.ToLower(parts[1]), "-", "_"), parts[2]
	table, unset := tableName.FindStringSubmatch(name), strings.EqualFold(value, "(null)")
	f.hasOptions = f.hasOptions || value != "" && strings.Contains(parts[1], "_") || table != nil
	switch {
	case name == "qos":
		return f.setOn(strings.ToLower(value))
	case name == "qos_policy_file":
		if !unset {
			f.PolicyFile = value
		}
	case name == "max_op_vls":
		code, err := setting{name: name, value: value}.number(0, 255)
		f.MaxVLs = 0
		if 1 <= code && code <= 4 {
			f.MaxVLs = 1 << (code - 1)
		}
		return err
	case table != nil && (unset || table[2] == "max_vls" || table[2] == "high_limit" && value == "-1"):
		delete(f.tables[events.PortKind(table[1])], table[2])
	case table != nil:
		return f.setTable(events.PortKind(table[1]), table[2], setting{name: name, value: value})
	case strings.HasPrefix(parts[1], "qos_"):
		f.warn("%.40s is not one of OpenSM's options for QoS, and is not used", name)
	default:
		return errForeign
	}
	return nil
}

func (f *qosFile) setOn(value string) error {
	on, err := strconv.ParseBool(value)
	if err != nil && strings.ContainsAny(value, " \t") {
		return errForeign // a title
	}
	if err != nil {
		return errors.New("qos takes TRUE or FALSE")
	}
	f.on, f.Off, f.hasOptions = on, !on, true
	return nil
}

func (f *qosFile) setTable(kind events.PortKind, table string, s setting) (err error) {
	option := tableOption{line: f.line}
	items := strings.FieldsFunc(blankColon.ReplaceAllString(s.value, ":"), isListSeparator)
	switch {
	case len(items) == 0:
		return fmt.Errorf("%s has no value; (null) leaves it unset", s.name)
	case table == "high_limit":
		var limit uint64
		limit, err = s.number(0, 255)
		option.apply = func(t *events.VLTables) { t.HighLimit = uint8(limit) }
	case table == "sl2vl":
		var sl2vl events.SL2VL
		sl2vl, err = parseSL2VL(s.name, items)
		option.apply, option.names = func(t *events.VLTables) { t.SL2VL = sl2vl }, sl2vl[:]
	default:
		var entries []events.VLWeight
		entries, err = parseVLArb(s.name, items)
		option.apply = func(t *events.VLTables) { t.Low = entries }
		if table == "vlarb_high" {
			option.apply = func(t *events.VLTables) { t.High = entries }
		}
		for _, entry := range entries {
			option.names = append(option.names, entry.VL)
		}
	}
	if f.tables[kind] == nil {
		f.tables[kind] = map[string]tableOption{}
	}
	f.tables[kind][table] = option
	return err
}

func isListSeparator(r rune) bool { return strings.ContainsRune(",; \t", r) }

// parseSL2VL puts the SLs that are left out on VL 0, as OpenSM does.
func parseSL2VL(name string, items []string) (sl2vl events.SL2VL, _ error) {
	if len(items) > len(sl2vl) {
		return sl2vl, fmt.Errorf("%s has %d VLs, and there are %d SLs", name, len(items), len(sl2vl))
	}
	for sl, item := range items {
		vl, err := setting{name: "a VL of " + name, value: item}.number(0, uint64(events.DropVL))
		if err != nil {
			return sl2vl, err
		}
		sl2vl[sl] = events.VL(vl)
	}
	return sl2vl, nil
}

func parseVLArb(name string, items []string) (entries []events.VLWeight, _ error) {
	const most = 64
	if len(items) > most {
		return nil, fmt.Errorf("%s has more than the limit of %d entries", name, most)
	}
	for _, item := range items {
		first, second, paired := strings.Cut(item, ":")
		if !paired {
			return nil, fmt.Errorf("%s takes pairs of a VL and a weight, such as 0:64,1:192, not %.40q", name, item)
		}
		vl, badVL := setting{name: "a VL of " + name, value: first}.number(0, qos.MostVLs-1)
		weight, badWeight := setting{name: "a weight of " + name, value: second}.number(0, 255)
		if err := errors.Join(badVL, badWeight); err != nil {
			return nil, err
		}
		entries = append(entries, events.VLWeight{VL: events.VL(vl), Weight: uint8(weight)})
	}
	return entries, nil
}

// makeTables gives each kind of port its own options, or else the common ones, or else OpenSM's defaults.
func (f *qosFile) makeTables() error {
	for _, kind := range qos.Kinds {
		tables, named := qos.Defaults(), map[events.VL]int{}
		for _, table := range []string{"sl2vl", "high_limit", "vlarb_high", "vlarb_low"} {
			option, given := f.tables[kind][table]
			if !given {
				option, given = f.tables[""][table]
			}
			if given {
				option.apply(&tables)
			}
			for _, vl := range option.names {
				named[vl] = option.line
			}
		}
		f.Tables = append(f.Tables, events.KindTables{Kind: kind, VLTables: tables})
		if err := f.refuseStarving(kind, named); err != nil {
			return err
		}
	}
	return nil
}

// refuseStarving judges every VL that an SL leads to, since a host may choose any SL. One that only OpenSM's default
// map leads to is not the file's fault. Named has a line for each of the others.
func (f *qosFile) refuseStarving(kind events.PortKind, named map[events.VL]int) error {
	tables := qos.Tables(projector.QoS{QoS: f.QoS}, kind, qos.UsualVLs)
	var unused []int
	for sl, vl := range tables.SL2VL {
		err := qos.Starves(tables, vl)
		switch {
		case err == nil || vl == events.DropVL:
		case named[vl] > 0:
			const advice = "give it a weight, or map the SL to another VL, or to 15 to drop it"
			return f.errorAt(named[vl], "%s ports map SL %d to VL %d, and %w; %s", kind, sl, vl, err, advice)
		default:
			unused = append(unused, sl)
		}
	}
	warning := f.errorf("hosts must not choose the SLs %v, whose VLs can starve", unused).Error()
	if len(unused) > 0 && !slices.Contains(f.warnings, warning) {
		f.warnings = append(f.warnings, warning)
	}
	return nil
}
