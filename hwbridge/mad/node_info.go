package mad

import (
	"bytes"
	"strings"

	"github.com/fabricctl/fabricctl/events"
)

// NodeType is NodeInfo's code for a kind of node.
type NodeType uint8

var nodeKinds = map[NodeType]events.NodeKind{1: events.Host, 2: events.Switch, 3: events.Router}

// Kind returns the kind of node, or "" for a code that names none.
func (t NodeType) Kind() events.NodeKind { return nodeKinds[t] }

// TypeOf returns the code for a kind of node.
func TypeOf(kind events.NodeKind) NodeType { return codeOf(nodeKinds, kind) }

// codeOf looks a value up backwards in a table that has it once at most.
func codeOf[Code, Value comparable](table map[Code]Value, value Value) (none Code) {
	for code, v := range table {
		if v == value {
			return code
		}
	}
	return none
}

// NodeInfo says who answered, and by which port the request came in.
type NodeInfo struct {
	Type            NodeType
	PortCount       events.Port
	SystemImageGUID events.GUID
	GUID            events.GUID
	PortGUID        events.GUID
	PartitionCap    uint16 // entries in an end port's PKey table
	Device          uint16
	Revision        uint32
	LocalPort       events.Port
	Vendor          uint32
}

func (n *NodeInfo) layout(c codec) {
	bits(c, 16, 8, &n.Type)
	bits(c, 24, 8, &n.PortCount)
	bits(c, 32, 64, &n.SystemImageGUID)
	bits(c, 96, 64, &n.GUID)
	bits(c, 160, 64, &n.PortGUID)
	bits(c, 224, 16, &n.PartitionCap)
	bits(c, 240, 16, &n.Device)
	bits(c, 256, 32, &n.Revision)
	bits(c, 288, 8, &n.LocalPort)
	bits(c, 296, 24, &n.Vendor)
}

// DecodeNodeInfo reads the attribute.
func DecodeNodeInfo(data *Data) (n NodeInfo) {
	n.layout(codec{data: data})
	return n
}

// Encode writes the attribute.
func (n NodeInfo) Encode() Data {
	data := Data{1, 1}
	n.layout(codec{&data, true})
	return data
}

// Valid says whether a device could truthfully say this.
func (n NodeInfo) Valid() bool {
	return n.Type.Kind() != "" && n.GUID != 0 && n.PortCount < events.NoRoute && n.LocalPort <= n.PortCount &&
		(n.LocalPort > 0 || n.Type.Kind() == events.Switch)
}

// DecodeDescription reads NodeDescription. The result is valid UTF-8, so it survives JSON unchanged.
func DecodeDescription(data *Data) string {
	text, _, _ := bytes.Cut(data[:], []byte{0})
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// EncodeDescription writes as much of a text as fits.
func EncodeDescription(text string) (data Data) {
	copy(data[:], text)
	return data
}
