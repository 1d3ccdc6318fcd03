package cli

type forensicCommands struct {
	Incidents incidentsCommand `cmd:"" group:"What happened" help:"List failures and who was hurt, or tell one in full."`
	Path      pathCommand      `cmd:"" group:"What happened" help:"Trace the path between two nodes both ways, now or in the past."`
	Why       whyCommand       `cmd:"" group:"What happened" help:"Trace an event or a table entry back to the trap or the operator."`
	History   historyCommand   `cmd:"" group:"What happened" help:"List all that befell a node or a cable."`
	Diff      diffCommand      `cmd:"" group:"What happened" help:"Compare the nodes, cables, LIDs and routes of two moments."`
	Report    reportCommand    `cmd:"" group:"What happened" help:"Write one HTML file about an incident or a period."`

	Whatif  whatifCommand  `cmd:"" group:"Maintenance" help:"Say who would be hurt if cables or nodes failed."`
	Drain   drainCommand   `cmd:"" group:"Maintenance" help:"Move host traffic off a cable or a switch."`
	Undrain undrainCommand `cmd:"" group:"Maintenance" help:"Let traffic back."`

	Switches switchesCommand `cmd:"" group:"Listings" help:"List the switches."`
	Hosts    hostsCommand    `cmd:"" group:"Listings" help:"List the hosts' ports, and where they are plugged in."`
	Links    linksCommand    `cmd:"" group:"Listings" help:"List the cables."`
}
