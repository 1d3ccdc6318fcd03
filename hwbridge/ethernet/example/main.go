// Command example follows the file that `fabricctl roce host` keeps, as an application would. Plain UDP sockets
// stand in for queue pairs: each flow of a job sends datagrams from its port, and changes over when the file does.
//
//	example FILE JOB
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"slices"
	"time"
)

const rocePort = 4791

type flow struct {
	Job      string
	From, To netip.Addr
	Port     uint16
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: example FILE JOB")
	}
	var held []flow
	for range time.Tick(50 * time.Millisecond) {
		flows, err := read(os.Args[1], os.Args[2])
		if err != nil {
			log.Fatal(err)
		}
		for _, f := range flows {
			if !slices.Contains(held, f) {
				// With RDMA on an mlx5 adapter, this is the place for mlx5dv_modify_qp_udp_sport(qp, f.Port).
				fmt.Printf("to %v from port %d\n", f.To, f.Port)
			}
			if err := send(f); err != nil {
				log.Print(err)
			}
		}
		held = flows
	}
}

// read opens the file anew each time. It is replaced and never written into, so no lock is needed.
func read(path, job string) ([]flow, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct{ Flows []flow }
	err = json.Unmarshal(text, &file)
	return slices.DeleteFunc(file.Flows, func(f flow) bool { return f.Job != job }), err
}

func send(f flow) error {
	from, to := netip.AddrPortFrom(f.From, f.Port), netip.AddrPortFrom(f.To, rocePort)
	socket, err := net.DialUDP("udp", net.UDPAddrFromAddrPort(from), net.UDPAddrFromAddrPort(to))
	if err != nil {
		return err
	}
	defer socket.Close()
	_, err = socket.Write([]byte(f.Job))
	return err
}
