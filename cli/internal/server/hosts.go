package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/fabricctl/fabricctl/cli/internal/client"
	"github.com/fabricctl/fabricctl/cli/internal/hosts"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/events/embedded"
	bridge "github.com/fabricctl/fabricctl/hwbridge/ethernet"
	"github.com/fabricctl/fabricctl/projector/ethernet"
	"github.com/fabricctl/fabricctl/router/roce"
)

// routeRoCE has a connection of its own for hosts and switches, so that appends do not queue behind them.
func (l *leaderTasks) routeRoCE(ctx context.Context, state *ethernet.State, seq events.Seq) error {
	settings := l.keeper.dialled
	settings.DisconnectedErrCB, settings.ReconnectedCB, settings.RetryOnFailedConnect = nil, nil, true
	conn, err := settings.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	router := roce.NewRouter(AskSwitches(conn, l.keeper.fabric), l.logger)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return router.Serve(ctx, l.keeper.log, state, seq) })
	group.Go(func() error { return l.serveHosts(ctx, conn, router) })
	return group.Wait()
}

// serveHosts connects the hosts' bridges to a router, until ctx ends.
func (l *leaderTasks) serveHosts(ctx context.Context, conn *nats.Conn, router *roce.Router) error {
	return hosts.Serve(ctx, hosts.Options{
		Conn: conn, Log: l.keeper.log.Unshared(), Projection: l.projection, Append: l.writer.Load().request,
		Report: router.Report, Logger: l.logger,
	})
}

// HostDialer finds the server anew for each link, since one that has restarted may listen elsewhere.
func HostDialer(c *client.Client, host events.Name) func() (bridge.HostLink, error) {
	return func() (link bridge.HostLink, err error) {
		url, fabric, err := c.Locate()
		if err == nil {
			link.Conn, err = c.Dial(url, embedded.Bridge, nats.NoReconnect())
		}
		if isOutage(err) {
			err = fmt.Errorf("%w: %w", bridge.ErrAway, err)
		}
		link.From, link.To = embedded.FromHostSubject(fabric, host), embedded.ToHostSubject(fabric, host)
		return link, err
	}
}

// isOutage tells a server that is absent or busy from a wrong key, certificate or flag.
func isOutage(err error) bool {
	outages := []error{
		embedded.ErrNoServer, embedded.ErrNoFabric, nats.ErrNoServers, nats.ErrMaxConnectionsExceeded, io.EOF,
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "remote error" // which is TLS's refusal
	}
	listed := slices.ContainsFunc(outages, func(outage error) bool { return errors.Is(err, outage) })
	return listed || err != nil && strings.Contains(strings.ToLower(err.Error()), "timeout") // NATS sends only text
}
