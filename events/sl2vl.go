package events

// VL is a virtual lane.
type VL uint8

// DropVL, in an SL2VL, makes a port discard the packets of an SL.
const DropVL VL = 15

// SL2VL gives the VL on which the packets of each SL leave a port.
type SL2VL [16]VL
