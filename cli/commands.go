package cli

import (
	"github.com/alecthomas/kong"

	"github.com/fabricctl/fabricctl/cli/internal/settings"
)

// commands is the whole command line. Each command also has an example in help.go.
type commands struct {
	globals
	Config string `setting:"-" placeholder:"FILE" predictor:"file" env:"FABRICCTL_CONFIG" help:"A TOML file of settings, named as the flags of serve are (default ${config}, if it exists)."`

	VersionFlag kong.VersionFlag `name:"version" setting:"-" help:"Print the version."`
	file        *settings.File   // if one was read

	runCommands         `group:"Run a fabric"`
	listCommands        `group:"See what is there"`
	investigateCommands `group:"Investigate"`
	maintainCommands    `group:"Maintain"`
	logCommands         `group:"The log"`
	fileCommands        `group:"Files, with no server"`

	Partition partitionCommands `cmd:"" group:"Tenants" help:"Change the partitions of the running fabric."`

	Sim  simCommands  `cmd:"" group:"Try failures on the built-in fabric" help:"Change the built-in fabric."`
	RoCE roceCommands `cmd:"" name:"roce" group:"RoCE on Ethernet" help:"Choose the UDP source ports of RoCEv2 flows."`

	programCommands `group:"This program"`
}

type runCommands struct {
	Preflight preflightCommand `cmd:"" help:"Only read, and list what a takeover would change or break."`
	Serve     serveCommand     `cmd:"" help:"Run the subnet manager, on a real port or on the built-in fabric."`
	Status    statusCommand    `cmd:"" help:"Say what is broken, whether the fabric has converged, and what is in it."`
	Reload    reloadCommand    `cmd:"" help:"Read the configuration and its files again, as SIGHUP does, and apply the difference."`
	Handover  handoverCommand  `cmd:"" help:"Pass the fabric to a standby manager, whatever its priority."`
	Bridge    bridgeCommand    `cmd:"" help:"Be the InfiniBand bridge of a server that runs with --no-bridge."`
	Access    accessCommand    `cmd:"" help:"Make each role's key, and print their rights for a NATS cluster."`
}

type listCommands struct {
	Console    consoleCommand    `cmd:"" help:"Serve the console and the HTTP API, for a log, an export or a dump."`
	Switches   switchesCommand   `cmd:"" help:"List the switches."`
	Hosts      hostsCommand      `cmd:"" help:"List the hosts' ports, and where they are plugged in."`
	Links      linksCommand      `cmd:"" help:"List the cables."`
	Top        topCommand        `cmd:"" help:"List the busiest and the most blocked links."`
	Partitions partitionsCommand `cmd:"" help:"List the partitions, or those of one node."`
	Groups     groupsCommand     `cmd:"" help:"List the multicast groups, or the members and the tree of one."`
	Cabling    cablingCommand    `cmd:"" help:"Write a cabling plan, as CSV, that the fabric or a dump fits."`
}

type investigateCommands struct {
	Faults    faultsCommand    `cmd:"" help:"List what is broken now, in the fabric or in a dump, the worst first."`
	Incidents incidentsCommand `cmd:"" help:"List failures and who was hurt, or tell one in full."`
	Path      pathCommand      `cmd:"" help:"Trace the path between two nodes both ways, now or in the past."`
	Why       whyCommand       `cmd:"" help:"Trace an event or an LFT entry back to the trap or the operator."`
	History   historyCommand   `cmd:"" help:"List all that happened to a node or a cable."`
	Diff      diffCommand      `cmd:"" help:"Compare the nodes, cables, LIDs and routes of two moments."`
	Report    reportCommand    `cmd:"" help:"Write one HTML file about an incident or a period."`
}

type maintainCommands struct {
	Whatif    whatifCommand    `cmd:"" help:"Say who would be hurt if cables or nodes failed."`
	Drain     drainCommand     `cmd:"" help:"Move host traffic off cables or switches."`
	Undrain   undrainCommand   `cmd:"" help:"Let traffic back."`
	Port      portCommands     `cmd:"" help:"Disable, enable or reset a port."`
	Replace   replaceCommand   `cmd:"" help:"Give a new switch or adapter the LID, routes and partitions of an old one."`
	Release   releaseCommand   `cmd:"" help:"End the quarantine of a cable."`
	Accept    acceptCommand    `cmd:"" help:"Live with a fault, such as a retired host, and record why."`
	Unaccept  unacceptCommand  `cmd:"" help:"Open an accepted fault again."`
	Rebalance rebalanceCommand `cmd:"" help:"Preview, and with --apply write, routes computed afresh."`
	Sweep     sweepCommand     `cmd:"" help:"Run a heavy sweep now, and repair what differs from the log."`
}

type logCommands struct {
	Events  eventsCommand  `cmd:"" help:"Print the log, one JSON object a line."`
	Watch   watchCommand   `cmd:"" help:"Print route changes as switches take them, one JSON object a line."`
	Dump    dumpCommand    `cmd:"" help:"Write the topology and the LFTs that the switches held."`
	Export  exportCommand  `cmd:"" help:"Write the log to a file."`
	Archive archiveCommand `cmd:"" help:"Move the older events out of the log into a file, from which they are still read."`
	Replay  replayCommand  `cmd:"" help:"Fill an empty data directory from an exported log."`
	Import  importCommand  `cmd:"" help:"Fill an empty data directory from dated ibnetdiscover and LFT dumps."`
	Check   checkCommand   `cmd:"" help:"Check the log for changed and missing events."`
}

type fileCommands struct {
	Route  routeCommand  `cmd:"" help:"Route a topology, and repair it after failures."`
	Verify verifyCommand `cmd:"" help:"Check LFTs for unreachable pairs and credit loops."`
}

type simCommands struct {
	Cut     simCut     `cmd:"" help:"Cut a cable, or all of a node's."`
	Restore simRestore `cmd:"" help:"Plug them back in."`
	Swap    simSwap    `cmd:"" help:"Put a device with another GUID in a node's place."`
	Flap    simFlap    `cmd:"" help:"Cut and restore them again and again."`
	Narrow  simNarrow  `cmd:"" help:"Retrain a link to a smaller width."`
	Errors  simErrors  `cmd:"" help:"Make a port count symbol errors."`
	Traffic simTraffic `cmd:"" help:"Make hosts send, in a model that shows in the counters."`
	Storm   simStorm   `cmd:"" help:"Send a storm of traps from a port."`
	Hang    simHang    `cmd:"" help:"Make a node stop answering SMPs, while its links stay up."`
	Slow    simSlow    `cmd:"" help:"Make a node answer SMPs late."`
	Mend    simMend    `cmd:"" help:"Make a hung or slow node answer at once again."`
}

type roceCommands struct {
	Run     roceRun     `cmd:"" help:"Run a verbs program with its RoCEv2 connections steered, and exit as it does."`
	Library roceLibrary `cmd:"" help:"Print the path of the library that steers programs, and build it if there is none."`

	Add   roceAdd   `cmd:"" help:"Register a job's flows, and give each a source port."`
	End   roceEnd   `cmd:"" help:"Take a job's flows away."`
	Flows roceFlows `cmd:"" help:"List flows with their ports and flow labels."`

	Switch roceSwitch `cmd:"" help:"Run the bridge on a Linux router, which reports its links and its hash."`
	Host   roceHost   `cmd:"" help:"Run the bridge on a host, which gets the ports of its connections."`
	Key    roceKey    `cmd:"" help:"Make a key for each of some hosts, which speaks only for that host."`
	Import roceImport `cmd:"" help:"Import a measured table, for switches that hash in their own chip."`
	Forget roceForget `cmd:"" help:"Forget switches or hosts that were taken out."`

	Port    rocePort    `cmd:"" help:"Compute a connection's source port by a hash."`
	Compare roceCompare `cmd:"" help:"Compare the hashes by entropy and by collisions on uplinks."`
}

type programCommands struct {
	Help       helpCommand       `cmd:"" help:"List the commands, or explain one with examples."`
	Version    versionCommand    `cmd:"" help:"Print the version."`
	Completion completionCommand `cmd:"" help:"Print what makes a shell complete commands, flags and names."`
}
