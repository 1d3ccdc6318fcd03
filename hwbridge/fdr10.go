package hwbridge

import "github.com/fabricctl/fabricctl/hwbridge/mad"

// askFDR10 tells FDR10 from QDR, which PortInfo cannot. A link keeps its speed while it stays active.
func (s *survey) askFDR10(p *port, path mad.DRPath, read mad.PortInfo) {
	_, speed := read.Link(mad.IsExtendedSpeedsSupported)
	stayed := p.info.State == mad.Active && read.State == mad.Active
	if stayed || read.State < mad.Init || p.number == 0 || speed != "QDR" || !mad.HasExtendedPortInfo(p.owner.Node) {
		return
	}
	s.exchange.get(path, mad.AttrExtendedPortInfo, mad.Modifier(p.number), func(data *mad.Data, err error) {
		if err == nil {
			p.fdr10 = mad.DecodeExtendedPortInfo(data).FDR10
		}
	})
}
