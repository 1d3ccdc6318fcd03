package cli

import (
	"strings"

	"github.com/alecthomas/kong"
)

// examples has the arguments of each command's examples.
var examples = map[string][]string{
	"preflight": {"--umad --port mlx5_0:1 --partitions /etc/opensm/partitions.conf"},
	"serve":     {"--sim", "--umad --observe", "--umad --port mlx5_0:1 --priority 10"},
	"console":   {"", "fabric.topo", "backup.log --http 127.0.0.1:14281"},
	"status":    {"--json"},
	"reload":    {"--dry-run", "--why 'new tenant'"},
	"handover":  {"0x0002c90300a1b2c3"},
	"bridge":    {"--port mlx5_0:1 --nats nats://log1:4222 --creds ib-bridge.nk"},
	"access":    {"--fabric blue"},

	"switches":   {"--at 2h", "leaf1"},
	"hosts":      {"gpu017", "leaf1"},
	"links":      {"leaf1", "--drained"},
	"top":        {"leaf1", "--at 03:12 --lines 20"},
	"partitions": {"gpu017", "--file partitions.conf", "--conf"},
	"groups":     {"0xc000"},
	"cabling":    {"", "fabric.topo"},

	"faults":    {"", "--at 03:12", "fabric.topo --plan plan.csv", "--nodelist"},
	"incidents": {"--since 24h", "--hosts 'gpu[001-064]' --around 03:12", "42"},
	"path":      {"gpu001 gpu017 --at 03:12"},
	"why":       {"42", "leaf1 gpu017"},
	"history":   {"leaf1:5 --since 7d"},
	"diff":      {"2h", "03:00 03:30 --full"},
	"report":    {"42", "--since 7d -o week.html"},

	"whatif":    {"spine0", "leaf1:5 leaf1:6 --hosts 'gpu[001-064]'"},
	"drain":     {"spine0 --why 'new firmware'", "leaf1:5 leaf2:5 --dry-run"},
	"undrain":   {"spine0"},
	"release":   {"leaf1:5 --why 'cable replaced'"},
	"accept":    {"gpu017 --why retired"},
	"unaccept":  {"gpu017"},
	"rebalance": {"", "--apply"},
	"sweep":     {""},

	"port disable": {"leaf1:5 --why 'bad cable'", "gpu017 --force --dry-run"},
	"port enable":  {"leaf1:5"},
	"port reset":   {"leaf1:5 --why 'came up at 1x'"},
	"replace":      {"spine0 0x0002c90300c0ffee --why 'RMA 4711'"},

	"events":  {"--since 1h --kind observed.traps", "--follow --after 42"},
	"watch":   {"--state --node leaf1"},
	"dump":    {"before --at 03:00", "now --lend opensm"},
	"export":  {"backup.log", "--since 7d week.log"},
	"archive": {"/srv/archive/2026.log --until 2027-01-01"},
	"replay":  {"backup.log --data restored"},
	"import":  {"dumps --data past"},
	"check":   {"", "backup.log"},

	"route":  {"fabric.topo --fail leaf1:5 --out routes"},
	"verify": {"routes/up.topo routes/up.lfts"},

	"partition add":    {"blue 'gpu[001-064]' --pkey 0x10", "storage gpu017 --limited --dry-run"},
	"partition remove": {"blue gpu017 --why retired", "blue"},

	"sim cut":     {"leaf1:5 --wait"},
	"sim restore": {"leaf1:5 --wait"},
	"sim swap":    {"spine0 0x0002c90300c0ffee --wait"},
	"sim flap":    {"leaf1:5 12 --wait"},
	"sim narrow":  {"leaf1:5 1"},
	"sim errors":  {"leaf1:5 500"},
	"sim traffic": {"even", "incast host00005", "slow host00009", "trunk leaf1:5", "off"},
	"sim storm":   {"leaf1:5 --rate 1000 --for 10s"},
	"sim hang":    {"spine1"},
	"sim slow":    {"leaf2 250ms"},
	"sim mend":    {"spine1"},

	"roce run":     {"-- ib_write_bw -x 3 gpu02"},
	"roce library": {""},
	"roce add":     {"train --ring 'gpu[01-32]' --connections 2"},
	"roce end":     {"train"},
	"roce flows":   {"train --from gpu01"},
	"roce switch":  {"--name leaf1 --nats nats://log1:4222 --creds bridge.nk"},
	"roce host":    {"--nats tls://server:14222 --tls-ca ca.pem --creds gpu0017.nk", "/run/roce-ports.json --address 10.0.1.17"},
	"roce key":     {"'gpu[0001-1024]'", "gpu0017 --revoke"},
	"roce import":  {"measured.txt"},
	"roce forget":  {"leaf9"},
	"roce port":    {"--qpn 0x11a,0x2c4"},
	"roce compare": {""},

	"help":       {"incidents", "roce add"},
	"version":    {""},
	"completion": {"bash"},
}

// exampleLines returns a command's examples as they are typed.
func exampleLines(command *kong.Node) (lines []string) {
	for _, arguments := range examples[command.Path()] {
		lines = append(lines, strings.TrimSpace(command.FullPath()+" "+arguments))
	}
	return lines
}

func addExamples(parser *kong.Kong) error {
	for _, command := range parser.Model.Leaves(true) {
		command.Detail = "For example:\n\n\t" + strings.Join(exampleLines(command), "\n\t")
	}
	return nil
}

type helpCommand struct {
	Command []string `arg:"" optional:"" help:"The command to explain."`
}

func (h helpCommand) Run(line *kong.Context) error {
	about, err := kong.Trace(line.Kong, h.Command)
	if err != nil {
		return err
	}
	if about.Error != nil {
		return about.Error
	}
	return about.PrintUsage(false)
}
