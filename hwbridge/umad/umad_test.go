package umad

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"
	"unsafe"
)

func TestChoosingAPort(t *testing.T) {
	three := []localPort{{"mlx4_0", 1}, {"mlx4_0", 2}, {"mlx5_0", 1}}
	for _, c := range []struct {
		ports      []localPort
		name, want string
	}{
		{nil, "", "no InfiniBand device"},
		{three[:1], "", "mlx4_0:1"},
		{three, "", "choose one with --port: mlx4_0:1, mlx4_0:2, mlx5_0:1"},
		{three, "mlx4_0", "choose one with --port"},
		{three, "mlx4_0:2", "mlx4_0:2"},
		{three, "mlx5_0", "mlx5_0:1"},
		{three, "mlx5_9", `no InfiniBand port "mlx5_9"`},
	} {
		port, err := choose(c.ports, c.name)
		refusedSo := err != nil && strings.Contains(c.want, " ") && strings.Contains(err.Error(), c.want)
		if !refusedSo && (err != nil || port.String() != c.want) {
			t.Errorf("%q of %v gives %v, %v", c.name, c.ports, port, err)
		}
	}
}

func TestEachCauseIsNamed(t *testing.T) {
	port := &Port{name: localPort{"mlx5_0", 1}}
	for code, want := range map[syscall.Errno]string{
		syscall.EACCES: "no permission", syscall.ENOENT: "modprobe ib_umad", syscall.EAGAIN: "another subnet manager",
	} {
		err := port.describe(&fs.PathError{Op: "open", Path: "umad0", Err: code})
		if !strings.Contains(err.Error(), want) {
			t.Errorf("%v is told as %v", code, err)
		}
	}
}

func TestLayoutsAreThoseOfTheCHeader(t *testing.T) {
	got := [...]uintptr{
		headerSize, unsafe.Offsetof(envelope{}.pkeyIndex),
		unsafe.Offsetof(cAdapter{}.ports), unsafe.Sizeof(cAdapter{}), unsafe.Offsetof(cPort{}.linkLayer),
	}
	if want := [...]uintptr{64, 56, 128, 208, 88}; got != want {
		t.Errorf("have %v, want %v", got, want)
	}
}
