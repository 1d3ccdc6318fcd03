// Package umad reaches a real port through libibumad. The library is loaded when a port is opened, so the
// binary builds without cgo and runs without it.
package umad

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/ebitengine/purego"
)

const libraryName = "libibumad.so.3"

// library is the C functions that we call. Send and receive are called for each packet, and so by address:
// that spares reflection.
type library struct {
	init       func() int32
	adapters   func(names *[maxAdapters][nameSize]byte, most int32) int32
	getAdapter func(name string, into *cAdapter) int32
	release    func(*cAdapter) int32
	issmPath   func(name string, port int32, path *byte, most int32) int32
	openPort   func(name string, port int32) int32
	closePort  func(id int32) int32
	register   func(id, class, version int32, rmpp uint8, methods *[2]uint64) int32
	size       func() uintptr

	send, receive, poll uintptr

	// From the process's own scope, where a preloaded simulator can stand in for them.
	open  func(path string, flags int32) int32
	close func(fd int32) int32
	errno func() *int32
	exit  func(status int32)
}

var loaded atomic.Pointer[library]

var load = sync.OnceValues(func() (*library, error) {
	handle, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		const advice = "install libibumad3 (Debian, Ubuntu) or libibumad (RHEL)"
		return nil, fmt.Errorf("the library %s is missing: %s: %w", libraryName, advice, err)
	}
	c := new(library)
	for name, function := range map[string]any{
		"umad_init": &c.init, "umad_get_cas_names": &c.adapters, "umad_get_ca": &c.getAdapter,
		"umad_release_ca": &c.release, "umad_get_issm_path": &c.issmPath, "umad_open_port": &c.openPort,
		"umad_close_port": &c.closePort, "umad_register": &c.register, "umad_size": &c.size,
		"open": &c.open, "close": &c.close, "__errno_location": &c.errno, "exit": &c.exit,
	} {
		purego.RegisterLibFunc(function, purego.RTLD_DEFAULT, name)
	}
	byAddress := map[string]*uintptr{"umad_send": &c.send, "umad_recv": &c.receive, "umad_poll": &c.poll}
	for name, address := range byAddress {
		*address, err = purego.Dlsym(handle, name)
		if err != nil {
			return nil, err
		}
	}
	loaded.Store(c)
	c.init()
	return c, nil
})

// ExitIfLoaded ends the process through C's exit if the library is in use, and otherwise returns.
// Only that runs the handlers by which ibsim's preload frees its slot and deletes its folder.
func ExitIfLoaded(status int) {
	c := loaded.Load()
	if c != nil {
		c.exit(int32(status))
	}
}
