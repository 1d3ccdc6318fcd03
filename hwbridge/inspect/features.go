package inspect

import (
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/subnet"
	"github.com/fabricctl/fabricctl/projector/preflight"
)

// A feature is adaptive routing on a switch, or virtual ports on a host.
type feature struct{ inUse, unknown bool }

func (i *inspection) readFeature(p *subnet.Port, path mad.DRPath, done func()) {
	attribute, applies := mad.AttrVirtualInfo, p.Info.Virtualizes
	if p.Node.IsSwitch() {
		attribute, applies = mad.AttrAdaptiveInfo, p.Number == 0
	}
	if !applies || p.Node.Vendor != mad.Nvidia { // to another vendor's devices, those attributes may mean anything
		i.features[p] = feature{unknown: applies}
		done()
		return
	}
	i.MADs.Get(path, attribute, 0, func(data *mad.Data, err error) {
		switch {
		case err != nil:
			i.features[p] = feature{unknown: err != mad.Unsupported}
		case attribute == mad.AttrAdaptiveInfo:
			i.features[p] = feature{inUse: mad.DecodeAdaptiveInfo(data).Enabled}
		default:
			virtual := mad.DecodeVirtualInfo(data)
			i.features[p] = feature{inUse: virtual.Enabled && virtual.Top > 0}
		}
		done()
	})
}

func (i *inspection) checkFeatures(p *subnet.Port) {
	if p.Node.Kind == events.Router {
		i.breaks(p, preflight.Routers, "we give no paths to other subnets, so traffic through routers would stop")
	}
	f, isSwitch := i.features[p], p.Node.IsSwitch()
	switch {
	case f.inUse && isSwitch:
		i.breaks(p, preflight.Adaptive,
			"switches route adaptively, by tables that we neither keep up nor check for credit loops")
	case f.inUse:
		i.breaks(p, preflight.Virtual, "hosts have virtual ports, which would get no paths, partitions or groups")
	case f.unknown && isSwitch:
		i.unknown(p, preflight.Adaptive, "whether switches route adaptively that are not Nvidia's, or do not say")
	case f.unknown:
		i.unknown(p, preflight.Virtual, "whether ports that could have virtual ones do have them")
	}
}
