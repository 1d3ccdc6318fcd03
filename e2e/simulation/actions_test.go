package simulation

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/fabricctl/fabricctl/events"
)

// An action is something that is done to a seed's world. It takes all its choices from random, never from the order
// of a map, so that a seed always runs the same way.
type action func(w *world, random *rand.Rand)

// setups all run before the manager's first step. Each decides whether this seed has its feature.
var setups = []action{
	someSecondManager,
	someSpares,
	someHardware,
	sometimes(3, somePartitions),
	sometimes(4, someQoS),
	sometimes(4, someTenants),
	watchSAs,
}

// requests are what an operator may ask at any moment, amid the failures. The manager may not be the master.
var requests = []action{
	func(w *world, _ *rand.Rand) { w.Append(w.now, 0, &events.Rebalance{}) },
	func(w *world, _ *rand.Rand) { w.Append(w.now, 0, &events.Sweep{}) },
	drainACable,
	undrainAll,
	someQoS,
	changeAPort,
	enablePorts,
	replaceANode,
	somePartitions,
	changeTenants,
	changeTenants,
	someHandover,
}

// restorations all run after the last failure, and make the fabric whole for the trial.
var restorations = []action{
	endSecondManager,
	func(w *world, _ *rand.Rand) { w.wire.loseTraps = false },
	restorePorts,
	restoreAll,
}

// restInvariants hold whenever the manager has come to rest, in stories too.
var restInvariants = []func(*world){
	requireSoundVLs,
	requireSoundQoS,
	requireSoundTrees,
	requireSoundPartitions,
}

// writeInvariants hold after every Set, in stories too, so each must return at once if nothing of its own has changed.
var writeInvariants = []func(*world){
	requireSafe,
	requireSeamless,
	requireTenantsApart,
}

func drainACable(w *world, random *rand.Rand) {
	w.has("drain")
	cable := pick(random, w.cables())
	w.Append(w.now, 0, &events.Drain{Ends: cable[:1]})
}

func undrainAll(w *world, _ *rand.Rand) {
	drained := slices.SortedFunc(maps.Keys(w.router.State().Drained), events.PortID.Compare)
	w.Append(w.now, 0, &events.Drain{Ends: drained, Undo: true})
}
