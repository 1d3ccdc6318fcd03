package cli

type masteryCommands struct{}

type masteryFlags struct {
	Observe  bool  `help:"Only read and record, beside another manager. No Set is ever sent."`
	Priority uint8 `placeholder:"N" help:"Rank among managers, 0 to 15. The highest becomes master."`
	keyFlags
}
