package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"github.com/vishvananda/netns"
)

// A namespace is a network namespace with no name, so that nothing is left of it once it is closed.
type namespace struct{ netns.NsHandle }

func newNamespace() (n namespace, _ error) {
	err := onOwnThread(func() (err error) {
		n.NsHandle, err = netns.New()
		return err
	})
	return n, err
}

// close does nothing to one that was never made.
func (n namespace) close() {
	if n != (namespace{}) {
		n.Close()
	}
}

// path is how other processes name it.
func (n namespace) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), int(n.NsHandle)) }

func (n namespace) inside(do func() error) error {
	return onOwnThread(func() error {
		if err := netns.Set(n.NsHandle); err != nil {
			return err
		}
		return do()
	})
}

// setIPv4 writes one of the sysctls under net.ipv4 in the thread's namespace.
func setIPv4(name string, value int) error {
	return os.WriteFile("/proc/sys/net/ipv4/"+name, fmt.Append(nil, value), 0)
}

// onOwnThread runs a function that changes its thread's network namespace.
func onOwnThread(do func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	home, err := netns.Get()
	if err != nil {
		return err
	}
	defer home.Close()
	return errors.Join(do(), netns.Set(home))
}
