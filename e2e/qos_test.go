package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/fabric"
	"github.com/fabricctl/fabricctl/projector/formats"
	"github.com/fabricctl/fabricctl/projector/shapes"
)

// None of these is ibsim's default. They name VLs that its links lack, and more entries than its tables have.
const qosOptions = `qos TRUE
qos_max_vls 2
qos_high_limit 6
qos_sl2vl 0,2,1,3,12,15,6,7,1,1,2,2,3,3,0,15
qos_vlarb_high 1:32,2:0
qos_vlarb_low 0:16,1:0,2:96,3:200,12:8,6:9,7:10,0:1,1:77
qos_ca_sl2vl 0,1,2,3,4,15,6,7,0,1
qos_ca_vlarb_high 3:5
qos_ca_vlarb_low 0:10,1:20,2:30,4:40,6:50,7:60
qos_swe_vlarb_high 1:33
qos_sw0_vlarb_high 1:2,0:3
qos_rtr_sl2vl (null)
force_log_flush TRUE
`

// In these, %[n]s is the port GUID of host n.
const (
	qosPartitions = `Default=0x7fff, ipoib, sl=1: ALL=full;
storage=0x10, ipoib, sl=2: ALL_CAS=full;
few=0x200: %[1]s=full, %[2]s=full;
`
	qosPolicy = `port-groups
	port-group
		name: First
		use: by GUID
		port-guid: %[1]s
	end-port-group
	port-group
		name: By Name
		port-name: host00002/P1
	end-port-group
	port-group
		name: Few
		partition: few
	end-port-group
	port-group
		name: Switches and SM
		node-type: SWITCH, SELF
	end-port-group
end-port-groups
qos-setup
end-qos-setup
qos-levels
	qos-level
		name: Slow
		sl: 3
		mtu-limit: 2
		rate-limit: 3
		packet-life: 9
	end-qos-level
	qos-level
		name: Confined
		sl: 4
		pkey: 0x8200
	end-qos-level
	qos-level
		name: Loose
		sl: 6
		mtu-limit: 5
		rate-limit: 18
	end-qos-level
end-qos-levels
qos-match-rules
	qos-match-rule
		qos-class: 7-9,11
		qos-level-name: confined
	end-qos-match-rule
	qos-match-rule
		source: First
		destination: by name
		qos-level-name: Slow
	end-qos-match-rule
	qos-match-rule
		destination: Few, Switches and SM
		service-id: 0x100-0x1ff
		qos-level-name: Loose
	end-qos-match-rule
end-qos-match-rules
qos-ulps
	default : 7
	iser : 8
	sdp, port-num 30000-30010 : 9
	rds : 10
	ipoib, pkey 0x10 : 11
	any, source-target-port-guid %[1]s,%[3]s : 14
	srp, target-port-guid %[3]s : 12
	any, source-port-guid %[2]s : 13
end-qos-ulps
`
)

// A qosRig is a small tree in ibsim, and a site's files for it.
type qosRig struct {
	stockRig
	options, partitions, policy string
}

func newQoSRig(t *testing.T) *qosRig {
	folder, tree := t.TempDir(), shapes.Tree2(2, 1, 2, 1)
	must(tree.Find("spine0")).Enhanced = true
	r := &qosRig{stockRig: newStockRig(t, folder, tree)}
	var guids []any
	for host := 1; host <= 3; host++ {
		guids = append(guids, must(tree.Find(hostName(host))).Ports[1].GUID)
	}
	write := func(name, text string) string {
		r.check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return filepath.Join(folder, name)
	}
	r.options = write("site.conf", qosOptions+"dump_files_dir "+folder+"\n")
	r.partitions = write("partitions.conf", fmt.Sprintf(qosPartitions, guids...))
	r.policy = write("qos-policy.conf", fmt.Sprintf(qosPolicy, guids...))
	return r
}

func (r *qosRig) openSM(policy string) *rig.Process {
	manager := must(r.simulator.OpenSM("host00000", "-F", r.options, "-P", r.partitions, "-Y", policy))
	r.Cleanup(manager.Kill)
	must(manager.Await("SUBNET UP"))
	return manager
}

func (r *qosRig) fabricctl(host int, args ...string) *exec.Cmd {
	command := r.simulator.Command(append([]string{"fabricctl", "--data", r.TempDir()}, args...)...)
	command.Env = append(command.Env, "SIM_HOST="+hostName(host))
	return command
}

func (r *qosRig) serve(host int, args ...string) {
	args = append([]string{"serve", "--umad", "--listen", "127.0.0.1:0"}, args...)
	started(r.T, r.fabricctl(host, args...), "SUBNET UP")
}

var (
	headings   = regexp.MustCompile(`(?m)^#.*(Lid|lid).*\n`)
	pathFields = regexp.MustCompile(`\b(pkey|sl|SL|mtu|rate|pkt_life)\.+\w+`)
)

// tables returns what smpquery says of every port that is in use.
func (r *qosRig) tables() (answers []string) {
	for _, node := range r.discover().Sorted() {
		lid := fmt.Sprint(slices.Collect(node.Addressed())[0].LID)
		for _, port := range node.Ports {
			for _, table := range []string{"sl2vl", "vlarb"} {
				if port.Cabled() || port.Port == 0 && node.Enhanced {
					text := headings.ReplaceAllString(r.stock("smpquery", table, lid, fmt.Sprint(port.Port)), "")
					answers = append(answers, fmt.Sprintf("%s of %s:%d\n%s", table, node.Name(), port.Port, text))
				}
			}
		}
	}
	return answers
}

// paths returns what saquery says of the broadcast groups, and of some pairs of hosts for each of some queries.
func (r *qosRig) paths(queries ...string) (answers []string) {
	topology := r.discover()
	lid := func(host int) events.LID { return must(topology.Find(hostName(host))).Ports[1].LID }
	ask := func(label, args string) {
		command := r.simulator.Command(strings.Fields("saquery -t 20000 " + args)...)
		command.Env = append(command.Env, "SIM_HOST=host00001")
		answers = append(answers, fmt.Sprint(label, pathFields.FindAllString(string(must(command.Output())), -1)))
	}
	for _, pair := range [][2]int{{1, 2}, {2, 1}, {1, 3}, {2, 3}, {3, 0}} {
		for _, query := range queries {
			ask(fmt.Sprint(pair, query), fmt.Sprintf("-p --slid %d --dlid %d %s", lid(pair[0]), lid(pair[1]), query))
		}
	}
	for _, key := range []events.PKey{events.DefaultPartition, 0x10} {
		ask(key.String(), "-g --mgid "+key.Broadcast().MGID.String())
	}
	return answers
}

func requireSameAnswers(t *testing.T, theirs, ours []string, some ...string) {
	t.Helper()
	for i, want := range theirs {
		if ours[i] != want {
			t.Errorf("OpenSM: %s\nfabricctl: %s", want, ours[i])
		}
	}
	for _, text := range some {
		if !regexp.MustCompile(text).MatchString(strings.Join(ours, "\n")) {
			t.Errorf("no answer has %s", text)
		}
	}
	t.Logf("%d answers were compared", len(ours))
}

func TestQoSEqualsOpenSMs(t *testing.T) {
	t.Parallel()
	queries := []string{
		"", "--pkey 0xffff", "--pkey 0x8010", "--qos_class 8", "--qos_class 8 --pkey 0xffff", "--sl 3",
		"--service_id 0x180", "--service_id 0x1060cbc", "--service_id 0x17531", "--service_id 0x10648ca",
	}
	r := newQoSRig(t)
	r.openSM(r.policy)
	theirs := append(r.tables(), r.paths(queries...)...)
	r = newQoSRig(t)
	r.serve(0, "--qos", r.options, "--qos-policy", r.policy, "--partitions", r.partitions)
	requireSameAnswers(t, theirs, append(r.tables(), r.paths(queries...)...),
		`\| 0\| 2\| 1\| 3\| 4\|15\|`, `0x60\|0xC8`, `sl\.+0x3 mtu\.+0x82 rate\.+0x83 pkt_life\.+0x89`,
		`pkey\.+0x200 sl\.+0x4`, `sl\.+0x6`, `sl\.+0x7`, `sl\.+0x8`, `sl\.+0x9`, `sl\.+0xA`, `sl\.+0xB`, `sl\.+0xC`)
}

// With no policy, the SL is the query's or the partition's.
func TestQoSWithNoPolicyEqualsOpenSMs(t *testing.T) {
	t.Parallel()
	queries := []string{"--pkey 0x8010", "--sl 5", "--sl 6"}
	r := newQoSRig(t)
	r.openSM(filepath.Join(t.TempDir(), "none"))
	theirs := r.paths(queries...)
	r = newQoSRig(t)
	r.serve(0, "--qos", r.options, "--partitions", r.partitions)
	requireSameAnswers(t, theirs, r.paths(queries...), `sl\.+0x2`, `sl\.+0x6`, `--sl 5\[\]`)
}

func TestATakeoverKeepsOpenSMsQoS(t *testing.T) {
	t.Parallel()
	r := newQoSRig(t)
	r.openSM(filepath.Join(t.TempDir(), "none"))
	theirs := append(r.tables(), r.paths("--pkey 0xffff", "--pkey 0x8010")...)
	for want, args := range map[string][]string{
		`kept +the fabric's partitions, qos\n.*unchanged.* qos\n(?s:.*)qos-policy.conf`: nil,
		`unchanged.* qos\n`:                {"--qos", r.options, "--partitions", r.partitions},
		`qos +ports get other SL2VL or VL`: {"--qos-class", "a sl=1 share=10"},
	} {
		report := must(r.fabricctl(1, append([]string{"preflight", "--umad"}, args...)...).Output())
		if !regexp.MustCompile(want).Match(report) {
			t.Errorf("preflight %v does not say %s:\n%s", args, want, report)
		}
	}
	r.serve(1, "--priority", "9")
	if master := r.stock("sminfo"); !strings.Contains(master, "priority 9") {
		t.Fatalf("the master is %s", master)
	}
	requireSameAnswers(t, theirs, append(r.tables(), r.paths("--pkey 0xffff", "--pkey 0x8010")...), `sl\.+0x2`)
}

// LASH's two SLs on a torus are safe on any two VLs, and not on one.
func TestALoopThatOnlyTheSL2VLMapMakesIsFoundAsByIbdmchk(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	at := func(name string) string { return filepath.Join(folder, name) }
	succeed(t, rig.WriteTopology(at("torus.topo"), shapes.Torus([]int{5, 5}, 1)))
	succeed(t, exec.Command("fabricctl", "route", at("torus.topo"), "--out", folder).Run())
	topology := must(formats.LoadTopology(at("up.topo")))
	lfts := must(formats.LoadLFTs(at("up.lfts"), topology))
	for sl2vl, loops := range map[[2]int]bool{{0, 1}: false, {5, 2}: false, {0, 0}: true, {3, 3}: true} {
		files := ibdmchkFiles(topology, lfts, sl2vl)
		files["qos.conf"] = fmt.Sprintf("qos_sl2vl %d,%d\n", sl2vl[0], sl2vl[1])
		for name, text := range files {
			succeed(t, os.WriteFile(at(name), []byte(text), 0o600))
		}
		// Its exit status says nothing: it crashes after its report.
		theirs, _ := exec.Command("stdbuf", "-oL", "ibdmchk", "-s", at("lst"), "-f", at("fdbs"), "-m", at("mcfdbs"),
			"-c", at("up.psl"), "-d", at("slvl")).CombinedOutput()
		ours, failure := exec.Command("fabricctl", "verify", at("up.topo"), at("up.lfts"), "--psl", at("up.psl"),
			"--qos", at("qos.conf")).CombinedOutput()
		theirVerdict, ourVerdict := "no credit loops found", "none, on 2 VLs"
		if loops {
			theirVerdict, ourVerdict = "credit loops in routing", fmt.Sprint("can deadlock, on VL ", sl2vl[0])
		}
		agree := strings.Contains(string(theirs), theirVerdict) && strings.Contains(string(ours), ourVerdict)
		if !agree || loops != (failure != nil) {
			t.Errorf("with SLs 0 and 1 on VLs %v, ibdmchk says\n%s\nand verify (%v)\n%s", sl2vl, theirs, failure, ours)
		}
	}
}

// ibdmchkFiles returns OpenSM's dumps of a fabric, and a map for every pair of a switch's ports.
func ibdmchkFiles(t *fabric.Topology, lfts fabric.LFTs, sl2vl [2]int) map[string]string {
	describe := func(id events.PortID) string {
		node, kind, end := t.Nodes[id.Node], "CA", t.Port(id)
		if node.IsSwitch() {
			kind, end = "SW", &node.Ports[0]
		}
		return fmt.Sprintf("{ %s Ports:%02X SystemGUID:%016x NodeGUID:%016[3]x PortGUID:%016x "+
			"VenID:00000000 DevID:0000 Rev:00000000 {%s} LID:%04X PN:%02X }",
			kind, node.PortCount, uint64(node.GUID), uint64(end.GUID), node.Name(), uint16(end.LID), id.Port)
	}
	var lst, fdbs, slvl strings.Builder
	for _, node := range t.Sorted() {
		for _, port := range node.Ports {
			if port.Cabled() {
				fmt.Fprintln(&lst, describe(port.PortID), describe(port.Peer), "PHY=4x LOG=ACT SPD=2.5")
			}
			for in := range node.Ports {
				fmt.Fprintf(&slvl, "%v %d %d 0x%x%x%s\n",
					node.GUID, in, port.Port, sl2vl[0], sl2vl[1], strings.Repeat(" 0x00", 7))
			}
		}
		if node.IsSwitch() {
			fmt.Fprintf(&fdbs, "osm_ucast_mgr_dump_ucast_routes: Switch %v\n", node.GUID)
			fmt.Fprintln(&fdbs, "LID    : Port : Hops : Optimal")
		}
		for lid, port := range lfts[node.GUID] {
			if port != events.NoRoute {
				fmt.Fprintf(&fdbs, "0x%04X : %03d  : 01   : yes\n", lid, port)
			}
		}
	}
	return map[string]string{"lst": lst.String(), "fdbs": fdbs.String(), "mcfdbs": "", "slvl": slvl.String()}
}
