package cli

import (
	"github.com/fabricctl/fabricctl/hwbridge"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector/formats"
)

// keyFlags are shared by the commands that open a port. Keys come from a file, since others can read a flag.
type keyFlags struct {
	Keys string `placeholder:"FILE" predictor:"file" help:"A file with m_key, sm_key and sa_key, as opensm.conf gives them."`
}

func (f keyFlags) keys() (_ hwbridge.Keys, err error) {
	keys := formats.DefaultKeys
	if f.Keys != "" {
		keys, err = formats.LoadKeys(f.Keys)
	}
	return hwbridge.Keys{
		Port: mad.Key(keys.Port), Protection: keys.Protection, Lease: keys.Lease,
		Manager: mad.Key(keys.Manager), Admin: mad.Key(keys.Admin),
	}, err
}
