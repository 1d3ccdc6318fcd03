package cli

import (
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// keyFlags are shared by the commands that open a port. Keys come from a file, since others can read a flag.
type keyFlags struct {
	Keys       string `placeholder:"FILE" predictor:"file" help:"A file with m_key, sm_key and sa_key, as opensm.conf gives them."`
	RemoveKeys bool   `setting:"-" help:"Take all keys off the fabric. Ports that have an MKey need --keys too."`
}

func (f keyFlags) keys() (_ hwbridge.Keys, err error) {
	read := formats.DefaultKeys()
	if namesFile(f.Keys) {
		read, err = formats.LoadKeys(f.Keys)
	}
	keys := hwbridge.Keys{
		MKey: mad.Key(read.MKey), Protection: read.Protection, Lease: read.Lease,
		SMKey: mad.Key(read.SMKey), SAKey: mad.Key(read.SAKey), Omitted: read.Omitted,
	}
	if f.RemoveKeys || f.Keys == none {
		return keys.Removed(), err
	}
	return keys, err
}
