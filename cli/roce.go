package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
)

type rocePort struct {
	Hash roce.Hash `enum:"linux,xor,mix" default:"mix" help:"The hash: ${enum}."`
	QPN  string    `xor:"ends" placeholder:"A,B" help:"The two queue pair numbers, in decimal or with 0x."`
	CM   string    `xor:"ends" placeholder:"SRC,DST" help:"The two rdma_cm ports."`
}

type portReport struct {
	Port      events.UDPPort     `json:"port"`
	FlowLabel ethernet.FlowLabel `json:"flow_label"`
}

func (p rocePort) Run(c *call) error {
	connection, err := p.connection()
	if err != nil {
		return err
	}
	label := p.Hash.Label(connection)
	return c.print(portReport{label.Port(), label})
}

func (p rocePort) connection() (c roce.Connection, err error) {
	flag, text, most := "--qpn", p.QPN, uint32(roce.MaxQPN)
	c.CM = p.CM != ""
	if c.CM {
		flag, text, most = "--cm", p.CM, math.MaxUint16
	}
	if text == "" {
		return c, errors.New("give the connection as --qpn A,B or as --cm SRC,DST")
	}
	one, other, _ := strings.Cut(text, ",")
	c.Source, c.Destination = parseNumber(one), parseNumber(other)
	if max(c.Source, c.Destination) > most {
		return c, fmt.Errorf("%s takes two numbers from 0 to %d with a comma between, not %.40q", flag, most, text)
	}
	return c, nil
}

// parseNumber takes a leading 0 for padding, not for octal. What is no number comes back as the largest.
func parseNumber(text string) uint32 {
	digits, hexadecimal := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "0x")
	base := 10
	if hexadecimal {
		base = 16
	}
	n, err := strconv.ParseUint(digits, base, 32)
	if err != nil {
		return math.MaxUint32
	}
	return uint32(n)
}

func (r portReport) rows() []row {
	return []row{{"port", fmt.Sprint(r.Port)}, {"flow label", fmt.Sprintf("%d (%#05x)", r.FlowLabel, r.FlowLabel)}}
}

type roceCompare struct{}

type comparison []roce.Score

func (roceCompare) Run(c *call) error { return c.show(comparison(roce.Compare())) }

func (scores comparison) write(s *sheet) {
	busiest := fmt.Sprintf("BUSIEST OF %d UPLINKS, %[1]d FLOWS", roce.ComparedUplinks)
	s.line("WORKLOAD", "HASH", "BITS IN "+count(roce.ComparedConnections)+" PORTS", busiest)
	for i, score := range scores {
		if i > 0 && score.Workload == scores[i-1].Workload {
			score.Workload = ""
		}
		entropy := fmt.Sprintf("%5.2f", score.Entropy)
		s.line(score.Workload, string(score.Hash), entropy, fmt.Sprintf("%.2f", score.Busiest))
	}
}
