package table

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// An oversize table passes one limit.
type oversize struct {
	name, says string
	lines      int
	line       func(n int) string
}

func (o oversize) write(w io.Writer, lines int) {
	for n := range lines {
		fmt.Fprintln(w, o.line(n))
	}
}

func address(n int) string { return fmt.Sprintf("10.%d.%d.%d", n>>16, n>>8&255, n&255) }

var (
	manyPorts = strings.Repeat(" 49152 49154", 500)

	tooLargeItems = []oversize{
		{"cables of a switch", `links and hosts of "l"`, 20_000, func(n int) string {
			return fmt.Sprintf("cable l:swp%d s%d:swp1 down", n, n)
		}},
		{"hosts of a switch", `links and hosts of "l"`, 60_000, func(n int) string {
			return fmt.Sprintf("host h%d %s l:vlan1", n, address(n))
		}},
		{"every pair", `the ports of "s"`, 12, func(n int) string {
			const leaf = "host h%d %s l%[1]d:p\ncable l%[1]d:up s:p%[1]d\nports s:p%[1]d * * 49152-65535"
			return fmt.Sprintf(leaf, n, address(n))
		}},
	}
	tooLargeFiles = []oversize{
		{"bytes", "larger than the limit of 128 MiB", 1 << 20, func(n int) string {
			return fmt.Sprintf("ports l:up %s %s%.120s", address(n), address(n+1), manyPorts)
		}},
		{"links", "more links or hosts", maxLinks/2 + 1, func(n int) string {
			return fmt.Sprintf("cable l%d:up%d s%d:p%d", n/64, n%64, n/64, n%64)
		}},
		{"hosts", "more links or hosts", maxLinks + 1, func(n int) string {
			return fmt.Sprintf("host h%d %s l%d:vlan1", n, address(n), n/64)
		}},
		{"lines", "more lines of ports", maxMeasurements + 1, func(n int) string {
			return fmt.Sprintf("ports l:up %s %s 49152", address(n), address(n+1))
		}},
		{"ranges", "more ports than", 1025, func(n int) string {
			return "ports l:up a " + address(n) + " 49152-65535"
		}},
		{"ports", "more ports than", maxPorts/1000 + 1, func(n int) string {
			return "ports l:up a " + address(n) + manyPorts
		}},
	}
)

func TestWhatIsNotRefusedFitsInTheLogsMessages(t *testing.T) {
	const message = 900 << 10
	for _, o := range tooLargeItems {
		var text strings.Builder
		o.write(&text, o.lines)
		_, err := readStream("t", strings.NewReader(text.String()))
		if !strings.Contains(fmt.Sprint(err), o.says) {
			t.Fatalf("%s: %v", o.name, err)
		}
		refused, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(err.Error()))
		before := strings.SplitAfterN(text.String(), "\n", refused)[:refused-1]
		all, err := readStream("t", strings.NewReader(strings.Join(before, "")))
		if err != nil {
			t.Fatalf("%s: %v", o.name, err)
		}
		largest := max(largestOf(all.Switches), largestOf(all.Samples))
		if largest > message-100 || largest < message*9/10 {
			t.Errorf("%s: the largest item that is taken has %d bytes", o.name, largest)
		}
	}
}

func largestOf[Item any](items []Item) (largest int) {
	for _, item := range items {
		text, _ := json.Marshal(item)
		largest = max(largest, len(text))
	}
	return largest
}

func TestAFileThatIsTooLargeIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t")
	if err := os.WriteFile(path, []byte("cabel l:1 s:1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, maxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path); !strings.Contains(fmt.Sprint(err), "larger than the limit of 128 MiB") {
		t.Error(err)
	}
}

// BenchmarkRefusal gives the processor time, and the most memory that the process has had so far.
func BenchmarkRefusal(b *testing.B) {
	used := func() (usage syscall.Rusage) {
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return usage
	}
	for _, o := range append(tooLargeItems, tooLargeFiles...) {
		b.Run(o.name, func(b *testing.B) {
			file, err := os.Create(filepath.Join(b.TempDir(), "t"))
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			buffered := bufio.NewWriter(file)
			o.write(buffered, o.lines)
			if err := buffered.Flush(); err != nil {
				b.Fatal(err)
			}
			runtime.GC()
			before := used()
			for b.Loop() {
				if _, err := Load(file.Name()); !strings.Contains(fmt.Sprint(err), o.says) {
					b.Fatal(err)
				}
			}
			after := used()
			took := time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
			b.ReportMetric(took.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(float64(after.Maxrss)/1024, "peak-MiB")
		})
	}
}
