package monitor

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/fabricctl/fabricctl/hwbridge/mad"
	"github.com/fabricctl/fabricctl/projector"
)

// longestUnpolled is how long a bridge may go without listening to its port.
const longestUnpolled = 30 * time.Second

// A role is what a manager does for its fabric.
type role string

const (
	observer role = "observer"
	noBridge role = "none"
)

var roles = map[mad.SMState]role{
	mad.NotActive: "inactive", mad.Discovering: "discovering", mad.Standby: "standby", mad.Master: "master",
}

type health struct {
	Healthy  bool     `json:"healthy"`
	Role     role     `json:"role"`
	Problems []string `json:"problems,omitempty"`
}

// A checker leaves the projection alone, so that it answers even while the disk hangs.
type checker struct {
	Manager
	began time.Time
}

func (c checker) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	found := c.health()
	w.Header().Set("Content-Type", "application/json")
	if !found.Healthy {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(found) // the caller may have left
}

func (c checker) health() health {
	var problems []string
	if err := c.LogTrouble(); err != nil {
		problems = append(problems, err.Error())
	}
	if c.Bridge != nil && c.unpolled() > longestUnpolled {
		since := c.unpolled().Round(time.Second)
		problems = append(problems, fmt.Sprintf("the bridge has not listened to its port for %s", since))
	}
	if c.Bridge != nil && c.Bridge.PortDown.Load() {
		problems = append(problems, projector.OwnPortDown)
	}
	if c.Bridge != nil && c.Bridge.Unsafe.Load() {
		problems = append(problems, "the other manager's LFTs have a credit loop, or leave hosts apart")
	}
	return health{len(problems) == 0, c.role(), problems}
}

// unpolled returns the time since the bridge listened, or since the start if it never has.
func (c checker) unpolled() time.Duration {
	return c.Now().Sub(time.Unix(0, max(c.Bridge.Heard.Load(), c.began.UnixNano())))
}

func (c checker) role() role {
	switch {
	case c.Bridge == nil:
		return noBridge
	case c.Observes:
		return observer
	}
	return roles[c.Bridge.Role()]
}
