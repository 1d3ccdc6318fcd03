package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/stream"
)

// stockServer builds nats-server from the module that the embedded one comes from. Go keeps it in its cache.
var stockServer = sync.OnceValues(func() (string, error) {
	return output(exec.Command("go", "tool", "-n", "nats-server"))
})

// Cluster is three stock nats-server processes on loopback.
type Cluster struct {
	Nodes  []*Node
	signIn []nats.Option
}

// Node is one server of a Cluster. Kill and Stop end it, and Start brings it back with its store.
type Node struct {
	*Process
	Name, URL string
	config    string
}

// StartCluster keeps its files in a folder, and returns once the servers have a leader. Each gets the settings,
// in nats-server's own format; if those ask clients to sign in, signIn says how.
func StartCluster(folder, settings string, signIn ...nats.Option) (*Cluster, error) {
	const size = 3
	addresses, err := freeAddresses(2 * size)
	if err != nil {
		return nil, err
	}
	c, routes := &Cluster{signIn: signIn}, addresses[size:]
	for i, address := range addresses[:size] {
		name := fmt.Sprint("nats", i)
		node := &Node{Name: name, URL: "nats://" + address, config: filepath.Join(folder, name+".conf")}
		config := fmt.Appendf(nil, "server_name: %s\nlisten: %q\njetstream { store_dir: %q, sync_interval: always }\n"+
			"cluster { name: rig, listen: %q, routes: [\"nats://%s\"] }\n%s\n",
			name, address, filepath.Join(folder, name), routes[i], strings.Join(routes, `", "nats://`), settings)
		if err = os.WriteFile(node.config, config, 0o600); err == nil {
			err = node.Start()
		}
		if err != nil {
			c.Close()
			return nil, err
		}
		c.Nodes = append(c.Nodes, node)
	}
	if err = c.until(func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.AccountInfo(ctx)
		return err
	}); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// ClusterHost is a loopback address of this process's own, so that nobody else takes a dead server's port.
func ClusterHost() net.IP {
	pid := os.Getpid()
	return net.IPv4(127, 1+byte(pid>>16), byte(pid>>8), byte(pid))
}

func freeAddresses(n int) (addresses []string, err error) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ClusterHost()})
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}

// Start runs a server that is not running.
func (n *Node) Start() error {
	program, err := stockServer()
	if err != nil {
		return err
	}
	n.Process, err = Start(exec.Command(program, "-c", n.config))
	if err != nil {
		return err
	}
	_, err = n.Await("Server is ready")
	return err
}

// URL names all three servers, as --nats takes them.
func (c *Cluster) URL() string {
	var urls []string
	for _, node := range c.Nodes {
		urls = append(urls, node.URL)
	}
	return strings.Join(urls, ",")
}

// Leader waits until a fabric's stream has a leader and all three replicas are up to date, and returns that leader.
func (c *Cluster) Leader(fabric events.Fabric) (leader *Node, err error) {
	err = c.until(func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, fabric.Stream())
		if err != nil {
			return err
		}
		group := stream.CachedInfo().Cluster
		at := slices.IndexFunc(c.Nodes, func(node *Node) bool { return node.Name == group.Leader })
		behind := func(peer *jetstream.PeerInfo) bool { return !peer.Current }
		if at < 0 || len(group.Replicas) != len(c.Nodes)-1 || slices.ContainsFunc(group.Replicas, behind) {
			return errors.New("the stream has not three current replicas")
		}
		leader = c.Nodes[at]
		return nil
	})
	return leader, err
}

func (c *Cluster) until(holds func(context.Context, jetstream.JetStream) error) error {
	conn, err := nats.Connect(c.URL(), append(c.signIn, stream.AlwaysReconnect)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(Timeout); ; time.Sleep(50 * time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		err := holds(ctx, js)
		cancel()
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Close kills the servers.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.Kill()
	}
}
