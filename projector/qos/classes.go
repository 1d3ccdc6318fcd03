package qos

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// OfClasses gives each class a VL, in the order of their SLs, and a weight in proportion to its share. Any other SL
// goes with SL 0. Unless a class has that, it gets the share that is left. The classes keep their order, since the
// first that names a partition has it.
func OfClasses(classes []events.QoSClass) (events.QoS, error) {
	classes = slices.Clone(classes)
	bySL := func(a, b events.QoSClass) int { return cmp.Compare(a.SL, b.SL) }
	total, hasSL0 := 0, slices.MinFunc(classes, bySL).SL == 0
	for i, class := range classes {
		total += int(class.Share)
		for _, other := range classes[:i] {
			if other.SL == class.SL || strings.EqualFold(other.Name, class.Name) {
				return events.QoS{}, fmt.Errorf("gives %s and %s the same SL or name", other.Name, class.Name)
			}
		}
	}
	switch {
	case total > 100:
		return events.QoS{}, fmt.Errorf("has shares that add up to %d%%", total)
	case !hasSL0 && total == 100:
		return events.QoS{}, errors.New("leaves no share to SL 0, so VL 0 would starve, and with it the SA's answers")
	case !hasSL0:
		classes = slices.Insert(classes, 0, events.QoSClass{Name: "default", Share: uint8(100 - total)})
	}
	if len(classes) > UsualVLs {
		return events.QoS{}, fmt.Errorf("has more than the limit of %d classes, with that of SL 0", UsualVLs)
	}
	largest := slices.MaxFunc(classes, func(a, b events.QoSClass) int { return cmp.Compare(a.Share, b.Share) }).Share
	var tables events.VLTables
	for vl, class := range slices.SortedFunc(slices.Values(classes), bySL) {
		tables.SL2VL[class.SL] = events.VL(vl)
		weight := class.Share * (math.MaxUint8 / largest)
		tables.Low = append(tables.Low, events.VLWeight{VL: events.VL(vl), Weight: weight})
	}
	q := events.QoS{Classes: classes}
	for _, kind := range Kinds {
		q.Tables = append(q.Tables, events.KindTables{Kind: kind, VLTables: tables})
	}
	return q, nil
}
