package rig

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/hwbridge/umad"
)

const hostArgument = "act-as-simulated-host"

// Ask sends requests from a host to the SA, one by one, and returns the answers.
// No stock tool joins a group, so it runs this program again inside the simulator: see ActAsHost.
func (s *Simulator) Ask(host string, requests ...mad.MAD) (answers []mad.Packet, _ error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var input bytes.Buffer
	for _, request := range requests {
		input.Write(request[:])
	}
	command := s.Command(self, hostArgument)
	command.Env, command.Stdin = append(command.Env, "SIM_HOST="+host), &input
	text, err := output(command)
	for line := range strings.FieldsSeq(text) {
		var answer mad.Packet
		if _, err := hex.Decode(answer.MAD[:], []byte(line)); err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	}
	return answers, err
}

// Join makes a host a full member of a group that exists.
func (s *Simulator) Join(host, group string) error {
	node, err := s.Topology.Find(host)
	if err != nil {
		return err
	}
	name, err := events.ParseMGID(group)
	if err != nil {
		return err
	}
	gid := mad.GID{Prefix: mad.SubnetPrefix, GUID: node.Ports[1].GUID}
	record := mad.MCMemberRecord{MGID: mad.GroupGID(name), PortGID: gid, JoinState: events.FullMember}
	answers, err := s.Ask(host, mad.NewQuery(mad.Set, mad.AttrMCMemberRecord, record.Encode(), mad.ToJoin))
	if err == nil && answers[0].Status() != mad.OK {
		return answers[0].Status()
	}
	return err
}

// ActAsHost must begin a program that calls Ask. In the copy that Ask starts, it does not return.
func ActAsHost() {
	if !slices.Equal(os.Args[1:], []string{hostArgument}) {
		return
	}
	if os.Getenv("IBSIM_SOCKNAME") == "" {
		log.Fatal("a simulated host runs only in ibsim")
	}
	status := 0
	if err := askAll(); err != nil {
		log.Print(err)
		status = 1
	}
	umad.ExitIfLoaded(status)
	os.Exit(status)
}

func askAll() error {
	port, err := umad.OpenBeside("")
	if err != nil {
		return err
	}
	defer port.Close()
	get := mad.NewSMP(mad.SubnDirectedRoute, mad.Get, mad.AttrPortInfo, 0, mad.Data{})
	own := &mad.Packet{MAD: get, Peer: mad.Address{LID: mad.PermissiveLID}}
	own.SetDRPath(nil)
	if err := roundTrip(port, own); err != nil {
		return err
	}
	manager := mad.Address{LID: mad.DecodePortInfo(own.Data()).MasterSMLID, QP: mad.GSIQueuePair}
	for id := mad.TID(1); ; id++ {
		packet := &mad.Packet{Peer: manager}
		if _, err := io.ReadFull(os.Stdin, packet.MAD[:]); err != nil {
			return nil // there are no more
		}
		packet.SetTID(id)
		if err := roundTrip(port, packet); err != nil {
			return fmt.Errorf("request %d: %w", id, err)
		}
		fmt.Printf("%x\n", packet.MAD[:])
	}
}

func roundTrip(port *umad.Port, packet *mad.Packet) error {
	const timeout = 20 * time.Second
	if err := port.Send(packet, timeout); err != nil {
		return err
	}
	for end := time.Now().Add(timeout); time.Now().Before(end); {
		if came, err := port.Receive(packet, time.Second); err != nil || came && packet.IsAnswer() {
			return err
		}
	}
	return errors.New("no answer")
}
