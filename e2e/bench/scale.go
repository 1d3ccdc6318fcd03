package main

import (
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

const mebibyte = 1 << 20

// scale runs a tree near the limit of LIDs. The reference for the time of an entry is the tree of 3,888 hosts.
func scale(folder string) []row {
	const uplink = "leaf5-5:33"
	t := newTrial(folder, shapes.Tree3(40, 32), events.FatTree, uplink)
	small, large := newTrial(folder, shapes.Tree3(12, 18), events.FatTree, "").route(), t.route()
	perEntry := func(r routed) float64 { return r.Route * 1e9 / (r.Switches * (r.Switches + r.Hosts)) }

	data, began := t.path("data"), time.Now()
	args := t.serve("--sim", t.path("fabric.topo"))
	serve := exec.Command(args[0], args[1:]...)
	server := must(rig.Start(serve))
	defer server.Kill()
	must(server.Await(subnetUp))
	up := time.Since(began).Seconds()
	time.Sleep(10 * time.Second) // the first checkpoint is being written
	var healed struct {
		Wait float64 `json:"wait_s"`
	}
	cut := exec.Command("fabricctl", "sim", "cut", uplink, "--wait", "--json", "--data", data)
	check(json.Unmarshal(must(cut.Output()), &healed))
	check(server.Stop())
	return []row{
		{"route, ns an entry (3,888 hosts)", perEntry(small), perEntry(large)},
		{"route_s", 0, large.Route},
		{"reroute_s", 0, large.Reroute},
		{"route, peak MiB", 0, large.memory / mebibyte},
		{"serve --sim, up_s", 0, up},
		{"serve --sim, heal_s", 0, healed.Wait},
		{"serve --sim, peak MiB", 0, rig.PeakMemory(serve.ProcessState) / mebibyte},
		{"serve --sim, log MiB", 0, size(filepath.Join(data, "log")) / mebibyte},
	}
}

func size(folder string) (bytes float64) {
	check(filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			bytes += float64(must(entry.Info()).Size())
		}
		return err
	}))
	return bytes
}
