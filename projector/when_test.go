package projector

import (
	"testing"
	"time"
)

func TestTimesAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2026, 5, 17, 9, 30, 0, 0, time.FixedZone("", 2*3600))
	for want, spellings := range map[string][]string{
		"2026-05-17 03:12:00": {
			"03:12", "3:12", " 03:12:00 ", "3:12am", "3:12 AM", "today 03:12",
			"2026-05-17 03:12", "2026-05-17T03:12:00", "2026/05/17 03:12",
			"2026-05-17 03:12:00.000 +02:00", "2026-05-17T01:12:00Z", "2026-05-17 01:12 UTC",
			"01:12 utc", "2026-05-17T03:12:00+0200",
			"May 17 03:12:00", "17 May 2026 03:12", "6h18m", "6 hours 18 min ago", "@1778980320",
		},
		"2026-05-16 23:00:00": {"23:00", "11pm", "yesterday 23:00", "10.5h"},
		"2026-05-15 09:30:00": {"2d", "2 days ago", "1d24h"},
		"2026-05-16 00:00:00": {"yesterday", "2026-05-16"},
		"2025-12-05 03:12:00": {"Dec  5 03:12:00"},
		"2024-02-29 03:12:00": {"feb 29 03:12", "29 Feb 3:12am"},
		"2026-05-17 09:29:59": {"1s", "1000ms"},
		"2026-05-17 09:30:00": {"now"},
	} {
		for _, text := range spellings {
			when, err := ParseWhen(text, now)
			if err != nil || when.Time.In(now.Location()).Format(time.DateTime) != want {
				t.Errorf("%q is %v (%v), not %s", text, when.Time, err, want)
			}
		}
	}
	if when, _ := ParseWhen("312", now); when != (When{Seq: 312}) {
		t.Errorf("312 is %v", when)
	}
	for _, text := range []string{
		"", "0", "-2h", "ago", "25:00", "05/06/2026", "05.06.2026", "2 months", "2h soon", "999999999d", "Z",
		"03:12 CEST", "today +25:00", "feb 30", "feb 29 2026",
	} {
		if when, err := ParseWhen(text, now); err == nil {
			t.Errorf("%q was taken for %v", text, when)
		}
	}
}

func TestALeapDayThatIsStillToComeMeansTheOneBefore(t *testing.T) {
	for year, want := range map[int]string{2028: "2024-02-29", 2104: "2096-02-29"} {
		when, err := ParseWhen("feb 29", time.Date(year, 1, 10, 0, 0, 0, 0, time.UTC))
		if err != nil || when.Time.Format(time.DateOnly) != want {
			t.Errorf("in January %d it is %v (%v), not %s", year, when.Time, err, want)
		}
	}
}

func FuzzWhen(f *testing.F) {
	for _, text := range []string{
		"312", "6 hours 18 min ago", "yesterday 23:00", "2026-05-17T03:12:00+0200",
		"@1778980320", "@1778980320000", "0001-01-01",
	} {
		f.Add(text)
	}
	now := time.Date(2026, 5, 17, 9, 30, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		when, err := ParseWhen(text, now)
		if err != nil || when.Seq != 0 {
			return
		}
		if when.Time.IsZero() {
			t.Fatalf("%q would stand for the latest moment", text)
		}
		sent, err := when.Time.MarshalText() // as it goes to the server
		if again, _ := ParseWhen(string(sent), now); err != nil || !again.Time.Equal(when.Time) {
			t.Errorf("%q is %v, which came back as %v, %v", text, when.Time, again.Time, err)
		}
	})
}
