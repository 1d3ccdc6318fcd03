package embedded

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// jetStreamReport is where each server tells its JetStream settings. It belongs to the system account, which exports
// it to the manager. Nothing that other accounts may ask shows whether a server syncs.
const jetStreamReport = "$SYS.REQ.SERVER.PING.JSZ"

// Syncing is what other NATS servers say about syncing each write before they acknowledge it.
type Syncing struct {
	Unsynced []string // the names of those that do not
	Unknown  bool     // some did not say
}

// AskSyncing asks the server of a connection, and the others of its cluster.
func AskSyncing(ctx context.Context, conn *nats.Conn) (Syncing, error) {
	const timeout = 2 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return Syncing{}, err
	}
	defer inbox.Unsubscribe()
	if err := conn.PublishRequest(jetStreamReport, inbox.Subject, nil); err != nil {
		return Syncing{}, err
	}
	var found Syncing
	for answered, servers := 0, 1; answered < servers; {
		answer, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			found.Unknown = true
			break
		}
		var report server.ServerAPIJszResponse
		err = json.Unmarshal(answer.Data, &report)
		if err != nil || report.Server == nil || report.Data == nil || report.Data.Disabled {
			continue
		}
		answered++
		if report.Data.Meta != nil {
			servers = max(servers, report.Data.Meta.Size)
		}
		if !report.Data.Config.SyncAlways && report.Server.Cluster == conn.ConnectedClusterName() {
			found.Unsynced = append(found.Unsynced, report.Server.Name)
		}
	}
	return found, nil
}
