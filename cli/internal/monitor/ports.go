package monitor

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/perfmgr"
	"github.com/fabricctl/fabricctl/projector/fabric"
)

// The names and labels here are those of infiniband_exporter, so that its dashboards and rules keep working.

var counterNames = [mad.NumCounters]string{
	mad.PortXmitData: "transmit_data_bytes", mad.PortRcvData: "receive_data_bytes",
	mad.PortXmitPkts: "transmit_packets", mad.PortRcvPkts: "receive_packets",
	mad.PortUnicastXmitPkts: "unicast_transmit_packets", mad.PortUnicastRcvPkts: "unicast_receive_packets",
	mad.PortMulticastXmitPkts: "multicast_transmit_packets", mad.PortMulticastRcvPkts: "multicast_receive_packets",
	mad.PortXmitWait: "transmit_wait", mad.PortXmitDiscards: "transmit_discards",
	mad.VL15Dropped: "vl15_dropped", mad.QP1Dropped: "qp1_dropped",

	mad.SymbolErrorCounter:           "symbol_error",
	mad.LinkErrorRecoveryCounter:     "link_error_recovery",
	mad.LinkDownedCounter:            "link_downed",
	mad.PortRcvErrors:                "receive_errors",
	mad.PortRcvRemotePhysicalErrors:  "receive_remote_physical_errors",
	mad.PortRcvSwitchRelayErrors:     "receive_switch_relay_errors",
	mad.PortXmitConstraintErrors:     "transmit_constraint_errors",
	mad.PortRcvConstraintErrors:      "receive_constraint_errors",
	mad.LocalLinkIntegrityErrors:     "local_link_integrity_errors",
	mad.ExcessiveBufferOverrunErrors: "excessive_buffer_overrun_errors",
}

// writePorts writes the metrics of every port as text. A large fabric has over a million values, for which a registry
// and its encoder would take seconds.
func writePorts(w io.Writer, t *fabric.Topology, readings *perfmgr.Readings) error {
	switches, hcas := &devices{kind: "switch", topology: t}, &devices{kind: "hca", topology: t}
	kindOf := map[bool]*devices{true: switches, false: hcas}
	read := map[events.PortID]*perfmgr.Reading{}
	for reading := range readings.All {
		read[reading.PortID] = new(*reading)
	}
	for _, node := range t.Sorted() {
		kindOf[node.IsSwitch()].add(node, read)
	}
	out := bufio.NewWriterSize(w, 1<<16)
	switches.write(out)
	hcas.write(out)
	return out.Flush()
}

// devices are the switches, or the adapters' ports.
type devices struct {
	kind     string
	topology *fabric.Topology

	infos, uplinks, rates, rawRates []sample
	counted                         []countedPort
}

type countedPort struct {
	*perfmgr.Reading
	labels string
}

type sample struct {
	labels string // as they are written, with their braces
	value  float64
}

func (d *devices) add(node *fabric.Node, read map[events.PortID]*perfmgr.Reading) {
	for port := range node.Addressed() {
		d.infos = append(d.infos, gauge(1, "guid", port.GUID.String(), d.kind, node.Label(), "lid", decimal(port.LID)))
	}
	for i := range node.Ports {
		port := &node.Ports[i]
		if d.topology.Port(port.Peer) == nil {
			continue
		}
		place := []string{"guid", addressOf(node, port.Port).GUID.String(), "port", decimal(port.Port)}
		d.addLink(node, port, place)
		if reading := read[port.PortID]; reading != nil {
			d.counted = append(d.counted, countedPort{reading, labelPairs(place...)})
		}
	}
}

func (d *devices) addLink(node *fabric.Node, port *events.PortStatus, place []string) {
	peer, peerType := d.topology.Nodes[port.Peer.Node], "CA"
	if peer.IsSwitch() {
		peerType = "SW"
	}
	far := addressOf(peer, port.Peer.Port)
	d.uplinks = append(d.uplinks, gauge(1, append(place, d.kind, node.Label(), "uplink", peer.Label(),
		"uplink_guid", far.GUID.String(), "uplink_type", peerType, "uplink_port", decimal(port.Peer.Port),
		"uplink_lid", decimal(far.LID))...))
	if !node.IsSwitch() {
		place = place[:2] // the GUID is the port's own
	}
	const bytesPerMegabit = 1e6 / 8
	if rate := fabric.RateOf(port); rate > 0 {
		d.rates = append(d.rates, gauge(float64(rate)*bytesPerMegabit, place...))
		d.rawRates = append(d.rawRates, gauge(signalling[port.Speed]*float64(port.Width)*bytesPerMegabit, place...))
	}
}

// signalling has each lane's Mb/s with its encoding.
var signalling = map[events.Speed]float64{
	"SDR": 2500, "DDR": 5000, "QDR": 10_000, "FDR10": 10_312.5, "FDR": 14_062.5,
	"EDR": 25_781.25, "HDR": 53_125, "NDR": 106_250, "XDR": 212_500,
}

func (d *devices) write(out *bufio.Writer) {
	link := map[string]string{"switch": "port_", "hca": ""}[d.kind]
	d.writeFamily(out, "info", "Always 1.", "gauge", d.infos)
	d.writeFamily(out, "uplink_info", "Always 1, for the far port of each cable.", "gauge", d.uplinks)
	d.writeFamily(out, link+"rate_bytes_per_second", "The link's data rate.", "gauge", d.rates)
	d.writeFamily(out, link+"raw_rate_bytes_per_second", "The link's signalling rate.", "gauge", d.rawRates)
	var samples []sample // used again for each counter
	for counter := range mad.NumCounters {
		unit := 1.0
		if counter == mad.PortXmitData || counter == mad.PortRcvData {
			unit = 4 // bytes in a word
		}
		samples = samples[:0]
		for _, port := range d.counted {
			if port.Has(counter) {
				samples = append(samples, sample{port.labels, float64(port.Totals[counter]) * unit})
			}
		}
		d.writeFamily(out, "port_"+counterNames[counter]+"_total", "The device's own count.", "counter", samples)
	}
}

// writeFamily leaves a failure in the writer.
func (d *devices) writeFamily(out *bufio.Writer, name, help, kind string, samples []sample) {
	if len(samples) == 0 {
		return
	}
	name = "infiniband_" + d.kind + "_" + name
	fmt.Fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, kind)
	for _, s := range samples {
		line := append(append(append(out.AvailableBuffer(), name...), s.labels...), ' ')
		_, _ = out.Write(append(strconv.AppendFloat(line, s.value, 'g', -1, 64), '\n'))
	}
}

// addressOf returns the port that has the GUID and the LID for a node's port.
func addressOf(node *fabric.Node, port events.Port) *events.PortStatus {
	if node.IsSwitch() {
		port = 0
	}
	return &node.Ports[port]
}

func gauge(value float64, labels ...string) sample { return sample{labelPairs(labels...), value} }

var labelEscaper = strings.NewReplacer(`\`, `\\`, "\n", `\n`, `"`, `\"`)

func labelPairs(namesAndValues ...string) string {
	text := append(make([]byte, 0, 256), '{')
	for pair := range slices.Chunk(namesAndValues, 2) {
		text = append(append(text, pair[0]...), `="`...)
		text = append(append(text, labelEscaper.Replace(pair[1])...), `",`...)
	}
	text[len(text)-1] = '}'
	return string(text)
}

func decimal[N events.LID | events.Port](n N) string { return strconv.Itoa(int(n)) }
