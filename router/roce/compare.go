package roce

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// Random stands in a comparison for a port drawn by chance, which is what a hash can hope to match.
const Random Hash = "random"

// The size of a comparison.
const (
	ComparedConnections = 4096 // in a run
	ComparedUplinks     = 8    // and flows at a time
	comparedRuns        = 16
	sourcePorts         = int(events.LastUDPPort-events.FirstUDPPort) + 1
)

// Score is how one hash does on one workload.
type Score struct {
	Workload string  `json:"workload"`
	Hash     Hash    `json:"hash"`
	Entropy  float64 `json:"entropy_bits"`   // of the ports of a run
	Busiest  float64 `json:"busiest_uplink"` // mean flows on it
}

// A workload gives the i-th connection of a run, which begins with two numbers drawn by chance.
type workload struct {
	name       string
	connection func(a, b, i uint32) Connection
}

func workloads() []workload {
	const service, firstClient, clients, firstQPN, qpns = 20049, 32768, 20000, 0x100, 0x4000
	client := func(n uint32) uint32 { return firstClient + n%clients }
	qpn := func(n uint32) uint32 { return firstQPN + n%qpns }
	return []workload{
		{"CM, consecutive client ports", func(a, _, i uint32) Connection {
			return Connection{client(a) + i, service, true}
		}},
		{"CM, the same port at both ends", func(a, _, i uint32) Connection {
			return Connection{client(a) + i, client(a) + i, true}
		}},
		{"QPNs, equal on both hosts", func(a, _, i uint32) Connection {
			return Connection{qpn(a) + i, qpn(a) + i, false}
		}},
		{"QPNs, rising in step", func(a, b, i uint32) Connection {
			return Connection{qpn(a) + i, qpn(b) + i, false}
		}},
		{"QPNs, all-to-all of 64 hosts", func(a, _, i uint32) Connection {
			return Connection{qpn(a) + i%64, qpn(a) + i/64, false}
		}},
	}
}

// Compare scores each hash on each workload. It gives the same result every time.
func Compare() (scores []Score) {
	for _, w := range workloads() {
		for _, hash := range []Hash{Linux, XOR, Mix, Random} {
			score := Score{Workload: w.name, Hash: hash}
			for run := range uint64(comparedRuns) {
				chance := rand.New(rand.NewPCG(run, 1))
				ports := w.ports(hash, chance)
				score.Entropy += entropy(ports) / comparedRuns
				score.Busiest += busiest(ports, chance) / comparedRuns
			}
			scores = append(scores, score)
		}
	}
	return scores
}

func (w workload) ports(hash Hash, chance *rand.Rand) []events.UDPPort {
	a, b := chance.Uint32(), chance.Uint32()
	ports := make([]events.UDPPort, ComparedConnections)
	for i := range ports {
		ports[i] = events.FirstUDPPort | events.UDPPort(chance.Uint32())
		if hash != Random {
			ports[i] = hash.Label(w.connection(a, b, uint32(i))).Port()
		}
	}
	return ports
}

func entropy(ports []events.UDPPort) (bits float64) {
	hits := make([]int, sourcePorts)
	for _, port := range ports {
		hits[port-events.FirstUDPPort]++
	}
	for _, n := range hits {
		if share := float64(n) / float64(len(ports)); n > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}

// busiest sends consecutive connections between two hosts through an ideal switch, as many at a time as it
// has uplinks, and returns the mean load of the busiest.
func busiest(ports []events.UDPPort, chance *rand.Rand) float64 {
	uplink := make([]int, sourcePorts)
	for i := range uplink {
		uplink[i] = chance.IntN(ComparedUplinks)
	}
	total := 0
	for together := range slices.Chunk(ports, ComparedUplinks) {
		var load [ComparedUplinks]int
		for _, port := range together {
			load[uplink[port-events.FirstUDPPort]]++
		}
		total += slices.Max(load[:])
	}
	return float64(total*ComparedUplinks) / float64(len(ports))
}
