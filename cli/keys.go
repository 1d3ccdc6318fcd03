package cli

import "github.com/fabricctl/fabricctl/hwbridge"

// keyFlags are shared by serve and preflight.
type keyFlags struct {
	Keys string `placeholder:"FILE" help:"A file with m_key, sm_key and sa_key, as opensm.conf gives them."`
}

func (f keyFlags) keys() (hwbridge.Keys, error) { return hwbridge.Keys{Manager: 1, Admin: 1}, nil }
