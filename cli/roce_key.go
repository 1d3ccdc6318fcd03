package cli

import (
	"errors"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/projector/history"
)

type roceKey struct {
	Hosts  string `arg:"" help:"The names that their bridges have, listed as for Slurm: gpu[01-32]. A host that has a key keeps it."`
	Revoke bool   `help:"Take their keys away."`
}

type keyReport struct {
	Folder    string        `json:"folder"`
	Made      []events.Name `json:"made,omitempty"`
	Revoked   []events.Name `json:"revoked,omitempty"`
	Unchanged int           `json:"unchanged"`

	stock bool // the log is on other NATS servers
}

func (k roceKey) Run(c *call) error {
	hosts, err := k.names()
	if err != nil {
		return err
	}
	_, noFabric := c.Data.Fabric()
	r := keyReport{Folder: string(c.Data.HostKeys()), stock: c.NATS != "" || noFabric == nil && !c.Data.HoldsLog()}
	if k.Revoke {
		r.Revoked, err = c.Data.HostKeys().Revoke(hosts)
	} else {
		r.Made, err = c.Data.HostKeys().Add(hosts)
	}
	if err != nil {
		return err
	}
	if k.Revoke && len(r.Revoked) == 0 { // a wrong name or --data must not pass for a revocation
		return errors.New("none of these hosts has a key in " + r.Folder)
	}
	r.Unchanged = len(hosts) - len(r.Made) - len(r.Revoked)
	return c.print(r)
}

func (k roceKey) names() (hosts []events.Name, err error) {
	typed, err := history.ExpandHosts(k.Hosts)
	if err != nil {
		return nil, err
	}
	seen := map[events.Name]bool{}
	for _, text := range typed {
		host, err := ethernet.DeviceName(text)
		if err != nil {
			return nil, err
		}
		if !seen[host] {
			hosts, seen[host] = append(hosts, host), true
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New("name some hosts, such as gpu[01-32]")
	}
	return hosts, nil
}

func (r keyReport) rows() (rows []row) {
	if len(r.Made) > 0 {
		rows = append(rows, row{"made", counted(len(r.Made), "key", "keys") + " in " + r.Folder})
	}
	if len(r.Revoked) > 0 {
		rows = append(rows, row{"revoked", counted(len(r.Revoked), "key", "keys")})
	}
	if r.Unchanged > 0 {
		why := " a key already"
		if len(r.Revoked) > 0 {
			why = " no key"
		}
		rows = append(rows, row{"unchanged", counted(r.Unchanged, "host had", "hosts had") + why})
	}
	if r.stock {
		rows = append(rows, row{"next", "give the NATS servers what `fabricctl access` prints, and reload them"})
	}
	return rows
}
