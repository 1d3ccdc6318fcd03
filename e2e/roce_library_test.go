package e2e

import (
	"bufio"
	"context"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/fabricctl/fabricctl/e2e/internal/rig"
	"github.com/fabricctl/fabricctl/events"
	"github.com/fabricctl/fabricctl/hwbridge/ethernet/preload"
	"github.com/fabricctl/fabricctl/projector/ethernet"
)

// mockVerbs builds the library, a mock libibverbs and the programs that use it, beside fabricctl, in the folder that
// it returns. The mock's GIDs are RoCEv1, RoCEv2, and RoCEv2 of another host.
var mockVerbs = sync.OnceValue(func() string {
	folder := filepath.Dir(must(exec.LookPath("fabricctl")))
	build := exec.Command("sh", "-ec", `
		cc="cc -Werror -I$(./fetch.sh verbs)/own/usr/include -L$0 -Wl,-rpath,$0,--disable-new-dtags"
		cd testdata/preload
		fabricctl roce library --output "$0/libfabricctl-roce.so"
		$cc -fsyntax-only layout.c
		$cc -fPIC -c mock.c -o "$0/mock.o"
		mock() { $cc -shared "$0/mock.o" -Wl,--version-script=mock.map,-soname=$1,--hash-style=$2 -o "$0/$1"; }
		mock libibverbs.so.1 sysv && mock libibverbs-copy.so gnu
		$cc -fPIC -shared other.c -o "$0/other.so"
		$cc -fPIC -c plugin.c -o "$0/plugin.o"
		$cc -fPIC -c job.c -o "$0/job.o"
		cd "$0"
		$cc -shared plugin.o -l:libibverbs.so.1 -o plugin.so
		$cc -pthread job.o -ldl -o job
		$cc -pthread job.o plugin.o -ldl -l:libibverbs.so.1 -o job-linked
		$cc -pthread job.o plugin.o -ldl -l:libibverbs.so.1 -fsanitize=address -o job-sanitized
		mkdir -p ports/1/gids ports/1/gid_attrs/types && cd ports/1
		gid() { echo "$2" >gid_attrs/types/$1 && echo 0000:0000:0000:0000:0000:ffff:$3 >gids/$1; }
		gid 0 'IB/RoCE v1' 0a00:0101 && gid 1 'RoCE v2' 0a00:0101 && gid 2 'RoCE v2' 0a00:0102`, folder)
	if said, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, said))
	}
	return folder
})

// The queue pairs of testdata/preload/job.c have the numbers that give this port when there is no label.
const unsteeredPort = 49458

// A verbsJob is testdata/preload/job.c, running.
type verbsJob struct {
	t       *testing.T
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
}

// startVerbsJob takes what comes before the program on its command line, such as VARIABLE=VALUE.
func startVerbsJob(t *testing.T, socket, program, way string, prefix ...string) *verbsJob {
	folder := mockVerbs()
	library := filepath.Join(folder, "libfabricctl-roce.so")
	command := exec.Command("env", slices.Concat(
		[]string{"-u", "SLURM_JOB_ID", "LD_PRELOAD=" + library, preload.SocketVariable + "=" + socket},
		prefix, []string{filepath.Join(folder, program), way, folder, "::ffff:10.0.2.1"},
	)...)
	input, output := must(command.StdinPipe()), must(command.StdoutPipe())
	command.Stderr = command.Stdout // where anything that the library printed would be taken for an answer
	succeed(t, command.Start())
	t.Cleanup(func() {
		command.Process.Kill()
		command.Wait()
	})
	return &verbsJob{t, command, input, bufio.NewReader(output)}
}

func (j *verbsJob) do(line string) (answer int) {
	j.t.Helper()
	defer time.AfterFunc(rig.Timeout, func() { j.command.Process.Kill() }).Stop()
	fmt.Fprintln(j.input, line)
	said, _ := j.output.ReadString('\n')
	if _, err := fmt.Sscanf(said, "%d\n", &answer); err != nil {
		j.t.Fatalf("%s: the job says %q", line, said)
	}
	return answer
}

func (j *verbsJob) expect(line string, want int) {
	j.t.Helper()
	if got := j.do(line); got != want {
		j.t.Fatalf("%s: got %d, want %d", line, got, want)
	}
}

// A mockRouter gives every connection that asks the label 7.
type mockRouter struct {
	mu   sync.Mutex
	open map[events.ConnectionID]ethernet.Connection
}

const steeredLabel, steeredPort = 7, events.FirstUDPPort + 7

func (r *mockRouter) Ask(_ context.Context, c ethernet.Connection) events.UDPPort {
	r.InUse(c)
	return steeredPort
}

func (r *mockRouter) InUse(c ethernet.Connection) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.open[c.ID] = c
}

func (r *mockRouter) Close(id events.ConnectionID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, id)
}

// await waits until just these ports are in use, and returns the connections.
func (r *mockRouter) await(t *testing.T, want ...events.UDPPort) []ethernet.Connection {
	t.Helper()
	for deadline := time.Now().Add(rig.Timeout); ; time.Sleep(time.Millisecond) {
		r.mu.Lock()
		open := slices.Collect(maps.Values(r.open))
		r.mu.Unlock()
		var ports []events.UDPPort
		for _, c := range open {
			ports = append(ports, c.Port)
		}
		if slices.Sort(ports); slices.Equal(ports, want) {
			return open
		}
		if time.Now().After(deadline) {
			t.Fatalf("the ports in use are %v, want %v", ports, want)
		}
	}
}

// ownSocket has a shorter path than t.TempDir would give.
func ownSocket(t *testing.T) string {
	folder := must(os.MkdirTemp("", "fabricctl-"))
	t.Cleanup(func() { os.RemoveAll(folder) })
	return filepath.Join(folder, "socket")
}

func serveMockRouter(t *testing.T, socket string) *mockRouter {
	router := &mockRouter{open: map[events.ConnectionID]ethernet.Connection{}}
	server := must(preload.Listen(socket, router, slog.New(slog.DiscardHandler)))
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return router
}

func TestLibraryNeedsOnlyAnOldGlibc(t *testing.T) {
	library := must(elf.Open(filepath.Join(mockVerbs(), "libfabricctl-roce.so")))
	defer library.Close()
	for _, symbol := range must(library.ImportedSymbols()) {
		var minor int
		_, err := fmt.Sscanf(symbol.Version, "GLIBC_2.%d", &minor)
		if err != nil || minor > 17 || symbol.Library != "libc.so.6" && !strings.HasPrefix(symbol.Library, "ld-linux") {
			t.Errorf("it needs %+v", symbol)
		}
	}
}

func TestLibrarySteersHoweverVerbsAreLoaded(t *testing.T) {
	socket := ownSocket(t)
	router := serveMockRouter(t, socket)
	for _, how := range [][2]string{
		{"job-linked", "linked"}, {"job-linked", "dlvsym"}, {"job-sanitized", "linked"}, {"job-sanitized", "dlsym"},
		{"job", "dlvsym"}, {"job", "dlsym"}, {"job", "global"}, {"job", "reloaded"},
		{"job", "plugin"}, {"job", "second"},
	} {
		t.Run(how[0]+" "+how[1], func(t *testing.T) {
			job := startVerbsJob(t, socket, how[0], how[1], "SLURM_JOB_ID=1234")
			job.expect("connect 0", steeredLabel)
			job.expect("connect 1", steeredLabel)
			c := router.await(t, steeredPort, steeredPort)[0]
			if c.Job != "1234" || c.User == "" || c.From.String() != "10.0.1.1" || c.To.String() != "10.0.2.1" {
				t.Errorf("%+v is registered", c)
			}
			job.expect("destroy 0", 0)
			router.await(t, steeredPort)
			job.expect("close", 0)
			router.await(t)
		})
	}
}

func TestLibraryChangesNoOtherLookup(t *testing.T) {
	folder, socket := mockVerbs(), ownSocket(t)
	serveMockRouter(t, socket)
	alone := strings.Fields(string(must(exec.Command(filepath.Join(folder, "job"), "lookups").Output())))
	beside := strings.Fields(must(startVerbsJob(t, socket, "job", "lookups").output.ReadString('\n')))
	if len(alone) == 0 || !slices.Equal(alone, beside) {
		t.Errorf("without the library:\n%v\nwith it:\n%v", alone, beside)
	}

	both := fmt.Sprintf("LD_PRELOAD=%s/libfabricctl-roce.so:%[1]s/other.so", folder)
	job := startVerbsJob(t, socket, "job-linked", "linked", both)
	job.expect("connect 0", steeredLabel)
	job.expect("passed 0", 1)

	startVerbsJob(t, socket, "job-linked", "linked").expect("old", 10)
}

func TestLibraryKeepsWhatIsNotItsToChange(t *testing.T) {
	socket := ownSocket(t)
	router := serveMockRouter(t, socket)
	job := startVerbsJob(t, socket, "job", "plugin")
	for _, c := range []struct {
		why, options string
		label        int
		port         events.UDPPort // or 0 if it is not registered
	}{
		{"UC", "type=3", steeredLabel, steeredPort},
		{"XRC", "type=9", steeredLabel, steeredPort},
		{"UD", "type=4", 0, 0},
		{"InfiniBand", "global=0", 0, 0},
		{"RoCEv1, or InfiniBand with a GRH", "gid=0", 0, 0},
		{"an empty GID", "gid=9", 0, 0},
		{"the program's label", "label=0x4005", 0x4005, 0xC004},
		{"the kernel's label", "rdma_cm=99", steeredLabel, steeredPort},
		{"the program's label over the kernel's", "rdma_cm=99 label=5", 5, 0xC005},
		{"what may be sin6_flowinfo", "ipv6=0xfd rdma_cm=99", 99, 0xC063},
		{"IPv6 with no label", "ipv6=0xfd", steeredLabel, steeredPort},
		{"an attribute of the future", "mask=0x10000000", 0, unsteeredPort},
		{"a driver that takes no label", "refuse=1", 0, unsteeredPort},
		{"a failure", "refuse=2", -1, 0},
	} {
		t.Log(c.why)
		job.expect("connect 0 "+c.options, c.label)
		job.expect("connect 1 label=1", 1) // once this is known, so is the other
		if c.port == 0 {
			router.await(t, 0xC001)
		} else {
			router.await(t, 0xC001, c.port)
		}
		job.expect("close", 0)
		router.await(t)
	}
}

func TestLibraryReleasesWithTheQueuePairOrTheProcess(t *testing.T) {
	socket := ownSocket(t)
	router := serveMockRouter(t, socket)
	for _, ending := range []string{"modify 0 state=0", "modify 0 state=6", "exec", "kill"} {
		job := startVerbsJob(t, socket, "job", "dlvsym")
		job.do("closeall") // what it inherited
		job.expect("connect 0", steeredLabel)
		job.expect("modify 0 state=3", 0)
		job.expect("fork", 0)
		job.expect("closeall", 0)
		job.expect("destroy 0 refuse=2", int(syscall.EBUSY))
		job.expect("connect 2 label=1", 1)
		router.await(t, 0xC001, steeredPort)
		job.expect("destroy 2", 0)
		job.expect("connect 0", steeredLabel) // at the address of one whose end was not seen
		router.await(t, steeredPort)
		if ending == "kill" {
			job.expect("orphan", 0)
			job.command.Process.Kill()
		} else {
			job.expect(ending, 0)
		}
		router.await(t)
	}
}

func TestLibraryInThreadsThatFork(t *testing.T) {
	socket := ownSocket(t)
	router := serveMockRouter(t, socket)
	startVerbsJob(t, socket, "job-linked", "linked").expect("threads", 100)
	router.await(t, slices.Repeat([]events.UDPPort{steeredPort}, 100)...)
}

func TestLibraryInASignalHandler(t *testing.T) {
	socket := ownSocket(t)
	router := serveMockRouter(t, socket)
	job := startVerbsJob(t, socket, "job", "plugin")
	job.expect("connect 1", steeredLabel)
	job.expect("signals", 0)
	router.await(t)
}

func TestLibraryTellsABridgeThatStartsLater(t *testing.T) {
	socket := ownSocket(t)
	job := startVerbsJob(t, socket, "job", "dlvsym")
	job.expect("connect 0", 0)
	router := serveMockRouter(t, socket)
	job.expect("connect 1", steeredLabel)
	router.await(t, steeredPort, unsteeredPort)

	limited := startVerbsJob(t, socket, "job", "dlvsym", "sh", "-c", `ulimit -f 0 && exec "$@"`, "sh")
	limited.expect("connect 0", 0) // and no SIGXFSZ
}

// listenAs makes a socket with the least backlog, which the kernel says is a user's.
func listenAs(t *testing.T, socket string, uid int) net.Listener {
	succeed(t, os.Mkdir(socket+".tables", 0o700))
	fd := must(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_SEQPACKET|syscall.SOCK_CLOEXEC, 0))
	file := os.NewFile(uintptr(fd), socket)
	defer file.Close()
	succeed(t, syscall.Bind(fd, &syscall.SockaddrUnix{Name: socket}))
	runtime.LockOSThread()
	syscall.RawSyscall(syscall.SYS_SETRESUID, ^uintptr(0), uintptr(uid), ^uintptr(0)) // this thread's alone
	err := syscall.Listen(fd, 0)
	syscall.RawSyscall(syscall.SYS_SETRESUID, ^uintptr(0), uintptr(os.Getuid()), ^uintptr(0))
	runtime.UnlockOSThread()
	succeed(t, err)
	listener := must(net.FileListener(file))
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestLibraryGoesAheadPastAWrongBridge(t *testing.T) {
	t.Parallel()
	type wrongBridge struct {
		spoil  func(answer []byte) []byte
		delay  time.Duration
		uid    int
		labels int // that six connections take
		asks   int32
	}
	set := func(at int, value uint32) func([]byte) []byte {
		return func(answer []byte) []byte { binary.NativeEndian.PutUint32(answer[at:], value); return answer }
	}
	bridges := map[string]wrongBridge{
		"right":           {spoil: slices.Clone[[]byte], labels: 6, asks: 6},
		"garbage":         {spoil: set(0, 1234), asks: 6},
		"out of range":    {spoil: set(4, 1<<20), asks: 6},
		"another's label": {spoil: set(8, 1234), asks: 6},
		"short":           {spoil: func(answer []byte) []byte { return answer[:8] }, asks: 6},
		"long":            {spoil: func(answer []byte) []byte { return append(answer, 0) }, asks: 6},
		"empty":           {spoil: func([]byte) []byte { return nil }, asks: 6},
		"hung":            {spoil: slices.Clone[[]byte], delay: rig.Timeout, asks: 1},
	}
	if os.Getuid() == 0 {
		bridges["another user's"] = wrongBridge{spoil: slices.Clone[[]byte], uid: 4321}
	}
	for name, bridge := range bridges {
		t.Run(name, func(t *testing.T) {
			socket := ownSocket(t)
			asks := answerAsks(listenAs(t, socket, os.Getuid()+bridge.uid), bridge.delay, bridge.spoil)
			job, labels := startVerbsJob(t, socket, "job", "dlvsym"), 0
			for n := range 6 {
				labels += job.do(fmt.Sprint("connect ", n))
			}
			if labels != bridge.labels*steeredLabel || asks.Load() != bridge.asks {
				t.Errorf("the labels add up to %d, after %d asks", labels, asks.Load())
			}
		})
	}
}

// answerAsks counts the asks.
func answerAsks(listener net.Listener, delay time.Duration, spoil func(answer []byte) []byte) *atomic.Int32 {
	asks := new(atomic.Int32)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			packet := make([]byte, 16) // an answer is the start of its request, with a label for the slot
			if _, err := conn.Read(packet); err == nil {
				asks.Add(1)
			}
			binary.NativeEndian.PutUint32(packet[4:], steeredLabel)
			time.AfterFunc(delay, func() {
				conn.Write(spoil(packet))
				conn.Close()
			})
		}
	}()
	return asks
}

func TestLibraryStopsAskingASlowBridge(t *testing.T) {
	t.Parallel()
	socket := ownSocket(t)
	listener := listenAs(t, socket, os.Getuid())
	roomForThreads := func(fd uintptr) { syscall.Listen(int(fd), 16) }
	succeed(t, must(listener.(*net.UnixListener).SyscallConn()).Control(roomForThreads))
	asks := answerAsks(listener, 300*time.Millisecond, slices.Clone)
	job := startVerbsJob(t, socket, "job", "dlvsym")
	job.do("threads") // four, which would ask over 200 times
	job.expect("connect 0", 0)
	// Ten seconds allow each thread 33 asks, or all of them together if their waits were added up.
	if n := asks.Load(); n < 55 || n > 160 {
		t.Errorf("it asked %d times", n)
	}
}

func TestLibraryGoesAheadPastAFullBridge(t *testing.T) {
	socket := ownSocket(t)
	listenAs(t, socket, os.Getuid())
	succeed(t, preload.Check(socket)) // this fills the backlog
	startVerbsJob(t, socket, "job", "dlvsym").expect("connect 0", 0)
}
