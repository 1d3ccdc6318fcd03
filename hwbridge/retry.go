package hwbridge

import "time"

// Management packets have no flow control and are dropped freely. A request is tried until it has used both its
// fewest attempts and its deadline, or else its most attempts: losses may be reported at once.
const (
	answerPatience  = 200 * time.Millisecond
	requestDeadline = 800 * time.Millisecond
	fewestAttempts  = 4
	mostAttempts    = 16

	lossMemory = time.Minute
)

// losses is how many attempts answers have taken of late. Where packets get lost, silence takes longer to prove.
type losses struct {
	worst int
	at    time.Time
}

func (l *losses) note(attempts int, now time.Time) {
	if attempts >= l.worst || now.Sub(l.at) > lossMemory {
		l.worst, l.at = attempts, now
	}
}

func (x *exchange) retry(r *request) {
	x.gauges.Lost.Add(1)
	worst, spent := x.losses.worst, x.now().Sub(r.first)
	fewest, most, deadline := min(max(fewestAttempts, 3*worst), mostAttempts), max(mostAttempts, 8*worst), requestDeadline
	if r.once {
		fewest, most, deadline = 1, 2*worst-1, answerPatience
	}
	if r.attempts >= most || r.attempts >= fewest && spent >= deadline {
		r.reply(nil, errSilent)
		return
	}
	x.ask(r)
}
