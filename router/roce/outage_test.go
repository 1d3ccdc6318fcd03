package roce

import (
	"testing"

	"github.com/fabricctl/fabricctl/router/roce/rocetest"
)

func TestABridgeThatAnswersOnlyPingsIsUnresponsive(t *testing.T) {
	w := newWorld(t, rocetest.Shape{Pods: 1, Leaves: 2, Hosts: 1, Spines: 2})
	w.open("job", w.pair(0, 1))
	w.absent["leaf0"] = true
	w.open("job", w.pair(0, 1))
	network, failed := w.planner.network, 0
	for range 100 {
		network.Tick()
		w.planner.refresh()
		for sw, question := range network.Messages() {
			answer, _ := w.Ask(t.Context(), sw, question)
			if sw == "leaf0" && len(question) > 0 {
				answer = nil
				failed++
			}
			network.Answered(sw, answer)
		}
	}
	expect(t, "unresponsive", network.Unresponsive(), "[leaf0]")
	expect(t, "questions in ten seconds", failed, "10")
	w.absent["leaf0"] = false
	w.wait(10)
	expect(t, "once it answers", network.Unresponsive(), "[]")
}
