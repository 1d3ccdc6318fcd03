package cli

import "github.com/fabricctl/fabricctl/events/embedded"

// statusInOutage asks the master without opening the log, which takes a quorum of the NATS servers. It returns
// nil unless the master answers that its log is in trouble.
func (c *call) statusInOutage() *statusReport {
	name, err := c.fabricName()
	if c.NATS == "" || err != nil {
		return nil
	}
	conn, err := c.dial(c.NATS, embedded.Reader)
	if err != nil {
		return nil
	}
	defer conn.Close()
	status, err := statusQuery.Ask(c.ctx, conn, name, struct{}{})
	if err != nil || status.LogTrouble == "" {
		return nil
	}
	return &statusReport{Fabric: name, Running: true, Status: status}
}
